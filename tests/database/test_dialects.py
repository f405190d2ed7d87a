import sqlite3
from contextlib import closing

import duckdb
import pytest
from sqlglot import exp

from sqlrecall.errors import InputError
from sqlrecall.sql.dialects import translate
from tests.servers import administer, fresh_database

QUESTIONS = [
    "SELECT COUNT(*) FROM Artist",
    'SELECT LastName FROM Customer WHERE Country = "Brazil" ORDER BY CustomerId',
    "SELECT FirstName || ' ' || LastName FROM Employee ORDER BY EmployeeId LIMIT 2 OFFSET 1",
    "SELECT g.Name, COUNT(*) FROM Track t JOIN Genre g ON g.GenreId = t.GenreId "
    "GROUP BY g.Name ORDER BY 2 DESC LIMIT 3",
    "SELECT strftime('%Y', InvoiceDate), ROUND(SUM(Total), 2) FROM Invoice GROUP BY 1 ORDER BY 1",
    "SELECT SUM(Milliseconds) / 60000.0 FROM Track WHERE AlbumId = 1",
    "SELECT IFNULL(Company, 'none') FROM Customer WHERE CustomerId = 2",
]


@pytest.mark.parametrize(
    ("sql", "source", "target", "translated"),
    [
        ("SELECT TOP 1 a FROM t", "tsql", "sqlite", "SELECT a FROM t LIMIT 1"),
        ("SELECT a::int FROM t", "postgresql", "mysql", "SELECT CAST(a AS SIGNED) FROM t"),
        (
            'SELECT "a b" FROM t WHERE c = "x"',
            "sqlite",
            "mysql",
            "SELECT `a b` FROM t WHERE c = 'x'",
        ),
        ("select  1", "mariadb", "mysql", "select  1"),
    ],
)
def test_translation(sql, source, target, translated):
    assert translate(sql, source, target) == translated


def test_an_unknown_dialect_is_an_error():
    with pytest.raises(InputError, match="klingon"):
        translate("SELECT 1", "klingon", "sqlite")


@pytest.fixture(params=["duckdb", "postgres", "mariadb", "mysql"])
def chinook(request, shared, tmp_path):
    folder = shared / "data" / "chinook"
    if request.param != "duckdb":
        name, switch = ("mysql", "USE `Chinook`;")
        if request.param == "postgres":
            name, switch = ("postgresql", "\\c chinook;")
        with fresh_database(request.param) as url:
            administer(url, (folder / f"{name}.sql").read_text("utf-8").partition(switch)[2])
            yield url
        return
    import pandas

    path = tmp_path / "chinook.duckdb"
    source = sqlite3.connect(f"{(folder / 'chinook.sqlite').as_uri()}?mode=ro", uri=True)
    with closing(source), duckdb.connect(path) as copy:
        for table in ("Artist", "Customer", "Employee", "Genre", "Invoice", "Track"):
            frame = pandas.read_sql(f"SELECT * FROM {table}", source, parse_dates=["InvoiceDate"])
            copy.from_df(frame).create(table)
    yield path


def test_chinook_gives_the_same_rows_on_every_engine(connect, shared, chinook):
    def rounded(result):
        return [[c if isinstance(c, str) else round(float(c), 2) for c in r] for r in result.rows]

    reference, database = connect(shared / "data" / "chinook" / "chinook.sqlite"), connect(chinook)
    for sql in QUESTIONS:
        tree = reference.parse(sql)
        if database.dialect == "postgres":  # whose edition has names like invoice_date
            for name in tree.find_all(exp.Identifier):
                parts = (f"_{c.lower()}" if c.isupper() else c for c in name.name)
                name.set("this", "".join(parts).lstrip("_"))
        translated = translate(tree.sql("sqlite"), "sqlite", database.dialect)
        assert rounded(database.run(translated)) == rounded(reference.run(sql)), translated
