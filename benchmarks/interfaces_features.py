"""Each feature as it is called through each interface that has it.

A call gets its number, so that no two ask the same. One whose `expect` is not in its output fails.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks.interfaces_data import CITIES, REGIONS, Cooperative
from sqlrecall.evaluation import Workspace, leave_one_out

# With a wrong name and a join to repair, and no test of the region, so that alternatives are built.
MODEL_REPLY = "SELECT names FROM growers WHERE variety = 'fig' LIMIT 5"


@dataclass(frozen=True)
class Feature:
    name: str
    python: Callable | None = None  # of the assistant
    cli: list | None = None
    http: tuple | None = None  # method, path, and JSON or bytes
    mcp: tuple | None = None  # tool and arguments
    expect: str = ""
    once: bool = False  # a second call would have nothing left to do, or take long


def features(coop: Cooperative, n: int) -> Iterator[Feature]:
    region, city = REGIONS[1 + n % 7], CITIES[1 + n % 7]
    reused = f"How many growers are in {region}?"
    new = f"Which growers in {region} have a harvest of fig above {n + 900} kilos?"
    yield _asking("Ask, reused", reused, "reused")
    yield _asking("Ask, reused, in Chinese", f"{city}有多少个仓库？", "reused")
    yield _asking("Ask, defined", f"tonnage by region in {2019 + n % 7}", "defined")
    yield _asking("Ask, declined", f"What is the weather like on Jupiter{'?' * n}", "declined")
    yield _asking("Ask, generated", new, "generated")
    follow_up = {"question": f"What about {region}?", "after": "How many growers are in Algarve?"}
    yield Feature(
        "Follow-up",
        lambda a: a.ask(**follow_up),
        http=("POST", "ask", follow_up),
        mcp=("ask", follow_up),
        expect="reused",
    )
    yield Feature("SQL only", lambda a: a.to_sql(new), ["ask", new, "--sql-only"], expect="SELECT")
    yield Feature(
        "Recall",
        lambda a: a.recall(new),
        http=("POST", "recall", {"question": new}),
        mcp=("recall_examples", {"question": new}),
        expect="skeleton",
    )
    rows = {"sql": f"SELECT * FROM harvest WHERE id > {n} LIMIT {coop.rows}"}
    yield Feature(
        "Run, large result",
        lambda a: a.run(**rows),
        http=("POST", "run", rows),
        mcp=("run_query", rows),
    )
    yield Feature("Download it as Excel", http=("POST", "download", rows | {"format": "xlsx"}))
    yield Feature("Schema", http=("GET", "schema", None), mcp=("describe_tables", {}))
    yield from _curating(coop, n, reused)


def _asking(name: str, question: str, origin: str) -> Feature:
    return Feature(
        name,
        lambda a: a.ask(question),
        ["ask", question, "--format", "json"],
        ("POST", "ask", {"question": question}),
        ("ask", {"question": question}),
        expect=origin,
    )


def _curating(coop: Cooperative, n: int, reused: str) -> Iterator[Feature]:
    pair = {"question": f"Harvest audit h{n}x", "sql": f"SELECT kilos FROM harvest WHERE id = {n}"}
    yield Feature(
        "Add an example",
        lambda a: a.examples.add(**pair),
        ["examples", "add", *pair.values()],
        ("POST", "examples", pair),
        ("propose_example", pair),
    )
    term = {"kind": "term", "subject": f"yield{n}", "text": "SUM(kilos)"}
    yield Feature(
        "Add a term",
        lambda a: a.notes.add(**term),
        ["notes", "add", *term.values()],
        ("POST", "notes", term),
    )
    yield Feature(
        "Search examples",
        lambda a: a.examples.list("apple crate"),
        ["examples", "list", "apple crate"],
        ("GET", "examples?search=apple+crate", None),
        expect="apple_crate",
    )
    yield Feature(
        "Export",
        lambda a: a.examples.export(),
        ["examples", "export"],
        ("GET", "examples/export", None),
        expect="Algarve",
    )
    yield Feature(
        "Import a tenth more",
        lambda a: a.examples.import_file(coop.to_import),
        ["examples", "import", coop.to_import],
        ("POST", "examples/import?name=new.jsonl", coop.to_import.read_bytes()),
        once=True,
    )
    yield _asking("Ask, reused, after those", reused, "reused")
    later = f"Which growers have a harvest of fig below {n + 2} kilos?"
    yield _asking("Ask, generated, after those", later, "generated")
    yield Feature("Check examples", lambda a: a.examples.check(), ["examples", "check"], once=True)
    yield Feature(
        "Leave one out, recall only",
        _leave_one_out,
        ["eval", "--leave-one-out", "--recall-only"],
        once=True,
    )
    yield Feature(
        "Propose joins", lambda a: a.notes.propose_joins(), ["notes", "propose-joins"], once=True
    )
    yield Feature(
        "Generate examples", lambda a: a.examples.generate(), ["examples", "generate"], once=True
    )
    yield Feature("Audit log", cli=["audit"], http=("GET", "audit", None))
    yield Feature("Doctor", cli=["doctor"])


def _leave_one_out(assistant):
    with Workspace(assistant.settings) as workspace:
        workspace.copy_library()
        return leave_one_out(workspace, recall_only=True)
