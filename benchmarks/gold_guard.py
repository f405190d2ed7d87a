"""Counts the gold queries that their engine runs and that the guard refuses.

    python -m benchmarks.gold_guard [POSTGRES_URL]

With the URL of a throwaway server, it also loads and checks the PostgreSQL set.
"""

import json
import sqlite3
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlrecall.database import open_database
from sqlrecall.errors import Error
from sqlrecall.settings import load_settings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def gold_queries(folder: Path) -> dict[str, set[str]]:
    queries = defaultdict(set)
    for path in folder.glob("*.jsonl"):
        for case in map(json.loads, path.read_text("utf-8").splitlines()):
            if case.get("sql"):
                queries[case["db_id"]].add(case["sql"])
    return queries


def refused(target: str, queries: list[str], method: str) -> tuple[int, float]:
    """How many of the queries fail, and the processor time taken."""
    failures = 0
    with open_database(load_settings(db=target)) as database:
        attempt: Callable[[str], object] = getattr(database, method)
        started = time.process_time()
        for sql in queries:
            try:
                attempt(sql)
            except Error as error:
                failures += 1
                print(f"  {database.name}: {error}\n    {sql[:300]}")
        return failures, time.process_time() - started


def on_sqlite(folder: Path, name: str, queries: set[str]) -> tuple[int, int, float]:
    path, valid = folder / "databases" / f"{name}.sqlite", []
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        for sql in queries:
            try:
                connection.execute(f"EXPLAIN {sql}").close()
                valid.append(sql)
            except sqlite3.Error:
                pass
    return len(valid), *refused(str(path), valid, "check")


def on_postgres(folder: Path, name: str, queries: set[str]) -> tuple[int, int, float]:
    import psycopg
    from sqlalchemy import make_url

    url = make_url(sys.argv[1]).set(database=f"gold_{name}").render_as_string(hide_password=False)
    with psycopg.connect(sys.argv[1], autocommit=True) as server:
        server.execute(f"CREATE DATABASE gold_{name}")
        try:
            valid = []
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute((folder / "postgresql" / f"{name}.sql").read_text("utf-8"))
                for sql in queries:
                    try:
                        connection.execute(sql)
                        valid.append(sql)
                    except psycopg.Error:
                        pass
            return len(valid), *refused(url, valid, "run")
        finally:
            server.execute(f"DROP DATABASE gold_{name} (FORCE)")


def main() -> None:
    for folder in sorted(path.parent for path in DATA.glob("*/cases.jsonl")):
        is_sqlite = (folder / "databases").is_dir()
        if is_sqlite or (len(sys.argv) > 1 and (folder / "postgresql").is_dir()):
            measure = on_sqlite if is_sqlite else on_postgres
            counts = [measure(folder, *item) for item in gold_queries(folder).items()]
            total, failures, seconds = map(sum, zip(*counts, strict=True))
            each = 1000 * seconds / total
            print(f"{folder.name}: {failures} of {total:,} refused, {each:.2f} ms each")


if __name__ == "__main__":
    main()
