import json
import resource
import sqlite3
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
import xlsxwriter
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.durability import FORK
from sqlrecall.curation.formats import MAX_FILE_BYTES, Hints, read_file
from sqlrecall.errors import InputError
from sqlrecall.types import Example, Note

CASES = yaml.safe_load((Path(__file__).parent / "fixtures" / "imports.yaml").read_bytes())


def read(path, **columns):
    return read_file(Path(path), Hints(**columns), "sqlite")


def examples_in(contents):
    return [
        [entry.place, entry.item.question, entry.item.sql]
        for entry in contents.entries
        if isinstance(entry.item, Example) and not entry.problem
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_file_is_read(case, newline):
    Path(case["name"]).write_text(case["text"], case.get("encoding", "utf-8"), newline=newline)
    if "error" in case:
        with pytest.raises(InputError) as caught:
            read(case["name"])
        assert case["error"] in str(caught.value)
        return
    contents = read(case["name"], **case.get("columns", {}))
    found = [[place, q, sql.replace("\r", "")] for place, q, sql in examples_in(contents)]
    assert found == case["examples"]
    notes = [entry.item.text for entry in contents.entries if isinstance(entry.item, Note)]
    assert notes == case.get("notes", [])
    assert contents.skipped.total() == case.get("skipped", 0)
    problems = [entry for entry in contents.entries if entry.problem]
    for entry, (place, reason) in zip(problems, case.get("unreadable", []), strict=True):
        assert (entry.place, reason in entry.problem) == (place, True)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for start, row in cells.items():
                sheet.write_row(start, row)
    return path


def test_a_workbook_with_a_cover_and_two_sheets():
    path = workbook(
        "book.xlsx",
        cover={"A1": ["Read me first"]},
        sales={"B1": ["示例库"], "B3": ["问题描述", "示例 SQL"], "B4": [2024, "SELECT 1", "ok"]},
        stock={"A1": ["sql", "question"], "A2": ["SELECT 2", "Left?"]},
    )
    contents = read(path)
    assert examples_in(contents) == [
        ["sheet 'sales', row 4", "2024", "SELECT 1"],
        ["sheet 'stock', row 2", "Left?", "SELECT 2"],
    ]
    assert "cover" in str(contents.skipped)


def test_chroma_is_read_and_left_alone(tmp_path):
    documents = [
        json.dumps({"question": "有多少？", "sql": "SELECT 1"}),
        "-- people\nCREATE TABLE IF NOT EXISTS t (a int)",
        "Create dates are in UTC.",
    ]
    with closing(sqlite3.connect("chroma.sqlite3")) as connection, connection:
        connection.execute("CREATE TABLE embedding_metadata (id, key, string_value, int_value)")
        insert = "INSERT INTO embedding_metadata VALUES (?, 'chroma:document', ?, NULL)"
        connection.executemany(insert, enumerate(documents, 1))
        connection.execute("INSERT INTO embedding_metadata VALUES (1, 'topic', 'sales', NULL)")
    before = Path("chroma.sqlite3").read_bytes()
    for path in ("chroma.sqlite3", tmp_path):
        assert [entry.item for entry in read(path).entries] == [
            Example("有多少？", "SELECT 1", dialect=""),
            Note("documentation", "", "Create dates are in UTC."),
        ]
    assert Path("chroma.sqlite3").read_bytes() == before


def test_vanna_2_keeps_its_sql_in_the_metadata():
    memories = [
        {"chroma:document": "How many?", "args_json": '{"sql": "SELECT 1"}', "success": True},
        {"chroma:document": "Failed?", "args_json": '{"sql": "SELECT x"}', "success": False},
        {"chroma:document": "Plot it", "args_json": '{"filename": "a.csv"}', "success": True},
        {"chroma:document": "Revenue leaves out refunds.", "is_text_memory": True},
    ]
    with closing(sqlite3.connect("chroma.sqlite3")) as connection, connection:
        connection.execute(
            "CREATE TABLE embedding_metadata "
            "(id, key, string_value, int_value, float_value, bool_value)"
        )
        for id, memory in enumerate(memories):
            for key, value in memory.items():
                row = (id, key, *((value, None) if isinstance(value, str) else (None, value)))
                connection.execute("INSERT INTO embedding_metadata VALUES (?,?,?,NULL,NULL,?)", row)
    contents = read("chroma.sqlite3")
    assert [entry.item for entry in contents.entries] == [
        Example("How many?", "SELECT 1", dialect=""),
        Note("documentation", "", "Revenue leaves out refunds."),
    ]
    assert contents.skipped == {"tool calls that failed": 1, "calls of tools that run no SQL": 1}


def test_a_wren_project_is_read_from_any_of_its_folders():
    files = {
        "knowledge/sql/a.md": "---\nnl: 多少？\nsql: |\n  SELECT 1\n  ---\n---\n\nWhy: a: b\n",
        "knowledge/sql/b.md": "---\r\nnl: All?\r\nsql: SELECT 2\r\nsource: dbt\r\n---\r\n",
        "knowledge/sql/broken.md": "---\nnl: [\n---\n",
        "knowledge/sql/README.md": "Our queries.",
        "knowledge/rules/general.md": "# Business rules\n\n"
        "Add custom rules or guidelines for LLM-based query generation here.\n",
        "knowledge/rules/money.md": "Amounts are in cents.\n",
        "models/orders/ref_sql.sql": "SELECT * FROM raw_orders",
    }
    for name, text in files.items():
        (path := Path("project", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    items = [
        Example("多少？", "SELECT 1\n---", dialect=""),
        Example("All?", "SELECT 2", dialect="", source="generated"),
        Note("documentation", "", "Amounts are in cents."),
    ]
    for path, count in {"": 3, "knowledge": 3, "knowledge/sql": 2, "knowledge/sql/a.md": 1}.items():
        entries = read(Path("project", path)).entries
        assert [entry.item for entry in entries if not entry.problem] == items[:count]
        broken = [Path(entry.place).name for entry in entries if entry.problem]
        assert broken == ["broken.md"] * (count > 1)


def test_a_hidden_sheet_is_skipped():
    with xlsxwriter.Workbook("book.xlsx") as book:
        for name in ("new", "old"):
            (sheet := book.add_worksheet(name)).write_column("A1", ["sql", f"SELECT {name}"])
        sheet.hide()
    contents = read("book.xlsx")
    assert [entry.item.sql for entry in contents.entries] == ["SELECT new"]
    assert contents.skipped == {"rows of the sheet 'old' (it is hidden)": 2}


def test_vanna_s_own_names_tell_its_documentation_from_its_ddl():
    texts = {"a-ddl": "COMMENT ON TABLE t IS 'x'", "b-doc": "Create table reports monthly."}
    with closing(sqlite3.connect("chroma.sqlite3")) as connection, connection:
        connection.execute("CREATE TABLE embeddings (id, embedding_id)")
        connection.execute("CREATE TABLE embedding_metadata (id, key, string_value)")
        connection.executemany("INSERT INTO embeddings VALUES (?, ?)", enumerate(texts))
        insert = "INSERT INTO embedding_metadata VALUES (?, 'chroma:document', ?)"
        connection.executemany(insert, enumerate(texts.values()))
    contents = read("chroma.sqlite3")
    assert [entry.item.text for entry in contents.entries] == [texts["b-doc"]]
    assert contents.skipped.total() == 1


def test_a_folder_of_sql(tmp_path):
    for name in ("b.SQL", "a/c.sql", ".git/d.sql", "e.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("-- Why?\nSELECT 1", "utf-8-sig")
    assert examples_in(read(tmp_path)) == [
        ["a/c.sql, line 2", "Why?", "SELECT 1"],
        ["b.SQL, line 2", "Why?", "SELECT 1"],
    ]


def test_a_script_longer_than_one_window():
    statements = [(f"Is {n} there?", f"SELECT 'a;\nSELECT {'b' * (n % 300)}'") for n in range(3000)]
    Path("long.sql").write_text("".join(f"-- {question}\n{sql};\n" for question, sql in statements))
    assert examples_in(read("long.sql")) == [
        [f"line {3 * n + 2}", *statement] for n, statement in enumerate(statements)
    ]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(CASES),
    st.lists(
        st.tuples(
            st.integers(0, 600),
            st.integers(0, 12),
            st.binary(max_size=4) | st.text("\"'{}[],:;\n\t -*&/\\", max_size=4).map(str.encode),
        ),
        max_size=4,
    ),
)
def test_a_mangled_file_is_read_or_clearly_refused(case, edits):
    data = bytearray(case["text"].encode())
    for at, length, new in edits:
        data[at % len(data) : at % len(data) + length] = new + b" "
    Path(case["name"]).write_bytes(data)
    with suppress(InputError):
        for _, question, sql in examples_in(read(case["name"])):
            assert isinstance(question, str) and isinstance(sql, str)


def sparse_file():
    with Path("big.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    return "big.csv"


def text_file(name, text):
    Path(name).write_text(text)
    return name


def yaml_bomb():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    return text_file("bomb.yaml", "\n".join(["l0: &l0 {sql: SELECT 1}", *levels]))


def zip_bomb():
    with (
        zipfile.ZipFile(workbook("small.xlsx", a={"A1": ["sql"]})) as small,
        zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
    ):
        for name in small.namelist():
            with bomb.open(name, "w") as part:
                start, word, rest = small.read(name).partition(b"sql")
                part.write(start)
                for _ in range(300 if word else 0):
                    part.write(b"s" * 2**20)
                part.write(rest)
    return "bomb.xlsx"


def repeated_cell():
    row = ["s" * 32_000] * 100
    return workbook("same.xlsx", a={f"A{n}": row for n in range(1, 400)})


@pytest.mark.parametrize(
    "make",
    [
        sparse_file,
        yaml_bomb,
        zip_bomb,
        repeated_cell,
        lambda: workbook("far.xlsx", a={"A1": ["sql"], "XFD1048576": ["x"]}),
        lambda: text_file("deep.yaml", "[" * 100_000),
        lambda: text_file("deep.json", "[" * 100_000),
        lambda: text_file("wide.json", "[[" + "[]," * 6_000_000 + "]]"),
        lambda: text_file("rows.csv", "question,sql\n" + "a,b\n" * 600_000),
    ],
)
def test_a_file_past_the_limits_is_refused_within_a_memory_cap(make):
    path = make()

    def attempt():
        with suppress(OSError):  # only Linux says how much is mapped already
            used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + (400 << 20),) * 2)
        with pytest.raises(InputError, match=r"more than|larger than|deep|depth|limit"):
            read(path)

    process = FORK.Process(target=attempt)
    process.start()
    process.join()
    assert process.exitcode == 0
