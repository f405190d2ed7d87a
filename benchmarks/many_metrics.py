"""Our own time for a defined answer, with 300 tables and 500 metrics.

python -m benchmarks.many_metrics
"""

import itertools
import json
import random
import sqlite3
import statistics
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlrecall
from benchmarks.no_model import ask

FACTS, METRICS, QUESTIONS = 298, 500, 200
REGIONS = ("Arctic", "Baltic", "Celtic", "Pacific")
FORMS = (
    "{} last month",
    "{} by region in 2025",
    "monthly {} for Baltic",
    "top 5 dealers by {} in Q2 2025",
    "{} 2025 vs 2024",
    "share of {} by region",
)


def words():
    return map("".join, itertools.product("bdfgklmnprstvz", "aiou", "lmnr", ("dex", "vat", "zun")))


def write(path, tables):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE territory (id INTEGER PRIMARY KEY, region TEXT)")
        db.execute(
            "CREATE TABLE dealer (id INTEGER PRIMARY KEY, name TEXT, is_test INT, "
            "territory_id INT REFERENCES territory (id))"
        )
        db.executemany("INSERT INTO territory VALUES (?, ?)", enumerate(REGIONS))
        dealers = [(n, f"Dealer {n}", n == 0, n % len(REGIONS)) for n in range(20)]
        db.executemany("INSERT INTO dealer VALUES (?, ?, ?, ?)", dealers)
        for table in tables:
            db.execute(
                f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, cents INT, made_on DATE, "
                "dealer_id INT REFERENCES dealer (id))"
            )
            rows = [(n, n * 100, f"{2024 + n % 2}-{1 + n % 12:02}-15", n % 20) for n in range(50)]
            db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
        db.commit()


def main():
    chance, names = random.Random(1), list(itertools.islice(words(), METRICS))
    tables = [f"fact_{number}" for number in range(FACTS)]
    with TemporaryDirectory() as folder:
        write(path := Path(folder) / "many.db", tables)
        notes = [{"kind": "filter", "subject": "dealer", "text": "NOT is_test"}]
        notes += [
            {"kind": "metric", "subject": name, "time": f"{table}.made_on"}
            | {"text": f"SELECT SUM(cents) / 100.0 FROM {table}"}
            for name, table in zip(names, itertools.cycle(tables))
        ]
        (file := Path(folder) / "notes.jsonl").write_text("\n".join(map(json.dumps, notes)))
        with sqlrecall.connect(path, library=":memory:", model="none") as assistant:
            assistant.notes.import_file(file)
            asked = [
                chance.choice(FORMS).format(chance.choice(names)) for _ in range(QUESTIONS + 1)
            ]
            _, *lines = (ask(assistant, {"question": question}) for question in asked)
    assert all(line["origin"] == "defined" for line in lines), lines
    times = [line["ms"] for line in lines]
    print(f"median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")


if __name__ == "__main__":
    main()
