"""The public sets as a new user would have them: databases, notes and examples in a workspace.

`company`, `business` and `defog` need a throwaway server: eval "$(.ci/servers start postgres)"
Their databases are loaded on first use, under their own names, and kept until it stops.
The invented companies in benchmarks/companies open the same way, and need no server.
"""

import json
import os
import sqlite3
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import make_url

from benchmarks.peers.environment import ROOT, WORK
from sqlrecall.evaluation import Workspace, read_cases
from sqlrecall.settings import load_settings
from tests.servers import administer, server_url

SHARED = ROOT.parent / "shared"
DATA = SHARED / "data"
COMPANIES = ROOT / "benchmarks" / "companies"

sys.path.append(str(SHARED / "bench"))
import score  # noqa: E402, F401
import score_useful  # noqa: E402


@dataclass
class Set:
    workspace: Workspace
    cases: list
    gold: list  # the same cases, as the yardsticks read them
    source: str  # a folder of databases, or a server's URL

    def score(self, lines):
        asked = {line["id"] for line in lines}
        gold = [case for case in self.gold if case["id"] in asked]
        return score_useful.score_useful(gold, lines, self.source)

    def is_right(self, case, sql):
        return score_useful.is_useful(case, sql, self.source)


def on_postgres(db_id):
    server = server_url("postgres")
    url = make_url(server).set(database=db_id).render_as_string(hide_password=False)
    if not administer(server, f"SELECT 1 FROM pg_database WHERE datname = '{db_id}'"):
        script = DATA / (
            "company/company.sql" if db_id == "company" else f"defog/postgresql/{db_id}.sql"
        )
        administer(server, f"CREATE DATABASE {db_id}")
        administer(url, script.read_text())
    return url


def on_sqlite(company, time_zone):
    """The folder of a company's database. Its rows end when it is built, so it lasts a day."""
    script = company / "database.sql"
    file = WORK / "companies" / company.name / f"{company.name}.sqlite"
    midnight = datetime.now(ZoneInfo(time_zone)).replace(hour=0, minute=0, second=0, microsecond=0)
    if not file.exists() or file.stat().st_mtime < max(
        midnight.timestamp(), script.stat().st_mtime
    ):
        file.parent.mkdir(parents=True, exist_ok=True)
        unfinished = file.with_suffix(f".{os.getpid()}")
        with closing(sqlite3.connect(unfinished)) as database:
            database.executescript(script.read_text(encoding="utf-8"))
        unfinished.replace(file)
    return file.parent


@contextmanager
def opened(cases_file, examples=True, **settings):
    """`cases_file` is such as "company/cases.jsonl" or "clinics/cases.jsonl"."""
    path = COMPANIES / cases_file if (COMPANIES / cases_file).exists() else DATA / cases_file
    folder, gold = path.parent, score_useful.read(path)
    if (folder / "settings.json").exists():
        settings = json.loads((folder / "settings.json").read_text()) | settings
    databases = source = folder / "databases"
    if (folder / "database.sql").exists():
        databases = source = on_sqlite(folder, settings["time_zone"])
    elif not databases.is_dir():
        databases, source = (
            {id: on_postgres(id) for id in {c["db_id"] for c in gold}},
            server_url("postgres"),
        )
    # Spider's examples take a while to add, so they are kept.
    is_kept = examples and folder.name == "spider"
    WORK.mkdir(parents=True, exist_ok=True)
    library = WORK / "spider.sqlrecall" if is_kept else ":memory:"
    with Workspace(load_settings(**settings), databases, library) as workspace:
        if (folder / "notes.jsonl").exists():
            workspace.import_file(folder / "notes.jsonl")
        for case in (case for case in gold if case.get("evidence")):
            workspace.assistant(case["db_id"]).notes.add("documentation", "", case["evidence"])
        if examples and not (folder / "library.jsonl").exists():
            for db_id in databases:
                workspace.assistant(db_id).examples.generate()
        elif examples and not workspace.first.library.examples():
            workspace.add_examples(read_cases(folder / "library.jsonl"))
        yield Set(workspace, read_cases(path), gold, str(source))
