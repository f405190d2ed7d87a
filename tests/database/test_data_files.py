import csv
import datetime
import json
import re
import time
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
import xlsxwriter
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sqlrecall.database.deadline import Deadline
from sqlrecall.database.engines.base import Job
from sqlrecall.database.notices import Notice
from sqlrecall.database.results import to_json
from sqlrecall.database.tabular import read_sheets
from sqlrecall.errors import InputError, LimitError, QueryError

FILES = yaml.safe_load((Path(__file__).parent / "fixtures" / "saved_files.yaml").read_text("utf-8"))
COLUMNS = ["code", "name", "amount", "day"]
ROWS = [
    ("007", "José", Decimal("1234.5"), datetime.date(2024, 1, 31)),
    ("120", "Lima, Ana", Decimal("-0.25"), datetime.date(2024, 2, 1)),
]


def write_workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, cells in rows.items():
                sheet.write_row(*line, cells)


@pytest.mark.parametrize("name", FILES["same"])
def test_a_saved_file_gives_what_a_clean_one_does(connect, name):
    Path("sales.csv").write_bytes(FILES["same"][name].encode())
    result = connect("sales.csv").run("SELECT * FROM sales")
    assert (result.columns, result.rows) == (COLUMNS, ROWS)


def test_a_column_gets_the_type_of_its_cells(connect):
    cells, values = zip(*FILES["columns"], strict=True)
    lines = [[f"c{n}" for n in range(len(cells))]]
    lines += [[[*column, "", ""][n] for column in cells] for n in range(3)]
    Path("cells.csv").write_text("\n".join(";".join([f"r{n}", *c]) for n, c in enumerate(lines)))
    found = json.loads(to_json(connect("cells.csv").run("SELECT * EXCLUDE (r0) FROM cells").rows))
    assert [list(c[: len(v)]) for c, v in zip(zip(*found), values)] == list(values)  # noqa: B905


@pytest.mark.parametrize(("cause", "text"), FILES["refused"].items())
def test_an_ambiguous_or_broken_file_names_the_cause(connect, cause, text):
    Path("bad.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        connect("bad.csv").run("SELECT 1")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("José Müller", "cp1252"),
        ("北京", "gbk"),
        ("台北有幾位客戶？", "big5"),
        ("北京", "utf-16"),
        ("José", "utf-8-sig"),
        ("x" * 200_000, "ascii"),
    ],
    ids=lambda value: value[:12],
)
def test_encodings(text, encoding):
    Path("short.csv").write_bytes(f"id,text\n\n1,{text}\n".encode(encoding))
    assert read_sheets("short.csv")[0].rows == [(1, ["id", "text"]), (3, ["1", text])]


def test_commas_in_a_cell_of_many_lines_are_not_the_separator():
    Path("long.csv").write_text('q;sql\nWho?;"SELECT a,\n b,\n c,\n d"\n')
    assert read_sheets("long.csv")[0].rows[1] == (2, ["Who?", "SELECT a,\n b,\n c,\n d"])


def test_a_folder_of_workbooks_parquet_and_text(connect, tmp_path):
    folder = tmp_path / "it's [shop]"
    folder.mkdir()
    sales = {(0, 0): ["Sales"], (2, 0): COLUMNS, (3, 0): ROWS[0], (4, 0): ROWS[1]}
    rates = {(1, 1): ["rate", "rate"], (2, 1): [1.234, 2.0]}
    write_workbook(folder / "book.xlsx", {"Q1 sales": sales, "rates": rates, "blank": {}})
    (folder / "~$book.xlsx").write_text("a lock")
    (folder / "notes.txt").write_text("private")
    (folder / "城市.csv").write_text("price\n1,5\n2,25\n")
    with duckdb.connect() as writer:
        writer.execute("COPY (SELECT 'a' AS k, 2 AS hidden) TO ?", [str(folder / "keys.parquet")])

    database = connect(folder, exclude="keys.hidden")
    assert database.run("FROM book_Q1_sales").rows == ROWS
    assert database.run("SELECT rate, rate_2 FROM book_rates").rows == [(Decimal("1.234"), 2)]
    assert database.run("SELECT sum(price) FROM 城市").rows == [(Decimal("3.75"),)]
    assert database.run("FROM keys").rows == [("a",)]
    assert database.values()["keys", "k"] == ["a"]
    for sql in ("DELETE FROM 城市", f"FROM read_text($${folder}/notes.txt$$)"):
        with pytest.raises(QueryError), database._engine.execute(Job(sql, Deadline(9), 9, 1)):
            pass

    time.sleep(0.02)  # files' times are coarse
    (folder / "城市.csv").write_text("price\n4\n")
    assert database.run("SELECT sum(price) FROM 城市").rows == [(4,)]


def test_a_small_workbook_cannot_take_all_memory():
    write_workbook("vast.xlsx", {"one": {(0, 0): [1], (1_048_575, 16_383): [2]}})
    with pytest.raises(LimitError):
        read_sheets("vast.xlsx")


@pytest.mark.parametrize("name", FILES["tables"])
def test_the_table_is_found_in_a_sheet(connect, name):
    text, table = FILES["tables"][name]
    Path("sheet.csv").write_text(text, "utf-8")
    result = connect("sheet.csv").run("FROM sheet")
    assert json.loads(to_json([result.columns, *result.rows])) == table


@pytest.mark.parametrize("name", FILES["warned"])
def test_what_is_left_out_or_in_doubt_is_a_warning(connect, name):
    text, sql, rows, words = FILES["warned"][name]
    Path("t.csv").write_text(text, "utf-8")
    result = connect("t.csv").run(sql)
    assert json.loads(to_json(result.rows)) == rows
    [warning] = result.warnings
    assert words in warning


def test_a_title_is_a_notice_but_no_warning(connect):
    Path("t.csv").write_text("Sales report,,\nname,n,m\nAnn,1,2\n")
    database = connect("t.csv")
    assert [notice.text for notice in database.notices] == ["t.csv, line 1: left out as a title."]
    assert database.run("FROM t").warnings == ()


def test_a_workbook_s_cells_keep_their_own_types(connect):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["Paid to date", "share", "ratio"])
        sheet.write_column("A2", [45000, 38250], book.add_format({"num_format": "$#,##0"}))
        sheet.write_column("B2", [0.12, "7.5%"], book.add_format({"num_format": "0%"}))
        sheet.write("C2", 2)
        sheet.write_formula("C3", "=1/0", value="#DIV/0!")
    result = connect("t.xlsx").run("FROM t")
    assert result.rows == [(45000, Decimal("0.12"), 2), (38250, Decimal("0.075"), None)]
    [warning] = result.warnings
    assert "line 3: '#DIV/0!' in the column 'ratio'" in warning


@pytest.mark.parametrize("hide", ["hide", "very_hidden"])
def test_a_hidden_sheet_is_left_out(connect, hide):
    with xlsxwriter.Workbook("t.xlsx") as book:
        for name in ("sales", "pay"):
            (sheet := book.add_worksheet(name)).write_column("A1", ["n", 1])
        getattr(sheet, hide)()
    database = connect("t.xlsx")
    assert [table.name for table in database.catalog.tables] == ["sales"]
    told = "t.xlsx, sheet 'pay': left out, since it is hidden."
    assert database.notices == (Notice(None, None, told),)
    with pytest.raises(QueryError, match="no such table"):
        database.run("FROM pay")


def test_no_message_shows_an_excluded_value(connect):
    Path("t.csv").write_text("secret title\nname,pay\nA,1\nB,secret\nC,2\nTotal,3\n\nA: secret\n")
    assert "secret" in str(connect("t.csv").notices)
    database = connect("t.csv", exclude="t.pay")
    assert len(database.notices) == 3
    assert not re.search("secret|pay", str([database.notices, database.run("FROM t")]))
    Path("t.csv").write_text("name,born\nAnn,01/02/1990\n")
    with pytest.raises(InputError, match="line 2: cell 2 can be read"):
        connect("t.csv", exclude="t.born")


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(
        st.tuples(st.integers(-(10**9), 10**9), st.dates(datetime.date(1900, 1, 1))), max_size=4
    ),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    spelling=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
    title=st.sampled_from([[], [["Sales of 2024"]], [["Sales", "", ""], []]]),
)
def test_any_one_spelling_gives_the_same_values(connect, rows, separator, marks, spelling, title):
    rows = [("x", Decimal(cents) / 100, day) for cents, day in [*rows, (123456, ROWS[0][3])]]
    with Path("t.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerows([*title, ["name", "amount", "day"]])
        for name, amount, day in rows:
            number = f"{amount:,.2f}".translate(str.maketrans(",.", marks))
            writer.writerow([name, number, day.strftime(spelling)])
    result = connect("t.csv").run("FROM t")
    assert (result.rows, result.warnings) == (rows, ())


def test_a_merged_label_stands_in_each_row_and_a_merged_amount_once(connect):
    with xlsxwriter.Workbook("merged.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:D1", "Orders")
        sheet.write_row("A2", ["year", "region", "city", "freight"])
        for cells, value in (("A3:A4", 2024), ("B3:B4", "East"), ("D3:D4", 9)):
            sheet.merge_range(cells, value)
        sheet.write_column("C3", ["Ayr", "Ely"])
    rows = connect("merged.xlsx").run("FROM merged").rows
    assert rows == [(2024, "East", "Ayr", 9), (2024, "East", "Ely", None)]


def test_a_title_merged_across_a_table_of_words_is_left_out(connect):
    with xlsxwriter.Workbook("people.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:B1", "People")
        sheet.write_column("A2", ["name", "Ana"])
        sheet.write_column("B2", ["city", "Lima"])
    result = connect("people.xlsx").run("SELECT name, city FROM people")
    assert (result.rows, result.warnings) == ([("Ana", "Lima")], ())


def test_a_large_file_is_read_once_for_all_processes(connect, tmp_path, monkeypatch):
    def copies():
        return list((tmp_path / "cache").rglob("*.duckdb"))

    monkeypatch.setattr("sqlrecall.database.engines.data_files.MIN_COPIED_BYTES", 0)
    Path("shop").mkdir()
    Path("shop/sales.csv").write_text(FILES["same"]["title and notes"], "utf-8")
    with duckdb.connect() as writer:
        writer.execute("COPY (SELECT 'a' AS k) TO 'shop/keys.parquet'")
    notices = connect("shop").notices
    assert len(notices) == 3
    [copy] = copies()
    assert copy.stat().st_mode & 0o077 == 0
    with monkeypatch.context() as patch:
        patch.setattr("sqlrecall.database.engines.data_files.load_tables", None)
        assert connect("shop").run("FROM sales, keys").rows == [(*row, "a") for row in ROWS]
        assert connect("shop").notices == notices
        assert len(connect("shop").catalog.tables) == 2

    copy.write_bytes(copy.read_bytes()[:20_000])
    assert connect("shop").run("FROM sales").rows == ROWS
    Path("shop/sales.csv").write_text("code,n\na,1\n")
    assert connect("shop").run("FROM sales").rows == [("a", 1)]
    assert len(copies()) == 1
    assert connect("shop", exclude="sales.n").run("FROM sales").rows == [("a",)]
    assert copies() == []
