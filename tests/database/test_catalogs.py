import datetime
import json
import sqlite3
import sys
import traceback
import uuid
from contextlib import closing
from decimal import Decimal

import pytest
from sqlalchemy import make_url
from sqlalchemy.dialects import registry

from sqlrecall.database.results import to_json
from sqlrecall.errors import DatabaseError, MissingExtraError, QueryError, SettingsError
from sqlrecall.sql.catalog import ForeignKey
from tests.servers import administer

NAMES = [
    "order",
    "Mixed Case",
    "Group",
    "城市",
    "user",
    "key",
    "left",
    "date",
    "2nd",
    "a%b",
    "table",
]


def test_awkward_names_and_composite_keys(site):
    mark = "`" if site.engine in ("mysql", "mariadb") else '"'
    columns = ", ".join(f"{mark}{name}{mark} varchar(9)" for name in NAMES)
    script = f"""
        CREATE TABLE "Order" ({columns}, PRIMARY KEY ("Group", "order"));
        CREATE TABLE "订单" (g varchar(9), o varchar(9),
            FOREIGN KEY (g, o) REFERENCES "Order" ("Group", "order"));
        INSERT INTO "Order" VALUES ({", ".join(["'x'"] * len(NAMES))})
    """
    site.change(script.replace('"', mark))
    database = site.open()
    table = database.catalog.table("order")
    assert table.primary_key == ("Group", "order")
    assert ForeignKey("订单", ("g", "o"), "Order", ("Group", "order")) in database.catalog.keys
    assert database.catalog.table("cities").is_view
    listed = ", ".join(map(database.quote, NAMES))
    result = database.run(f"SELECT {listed} FROM {database.table_sql(table)}")
    assert (result.columns, result.rows) == (NAMES, [("x",) * len(NAMES)])
    assert all(database.values()["Order", name] == ["x"] for name in NAMES)
    assert [database.quote(name) for name in ("name", "year", "city")] == ["name", "year", "city"]


def test_postgres_schemas_comments_and_partitions(connect, postgres_url):
    administer(
        postgres_url,
        """
        CREATE SCHEMA "Sales"; CREATE SCHEMA hr;
        CREATE TYPE mood AS ENUM ('glad');
        CREATE TABLE hr.staff (id int PRIMARY KEY, mood mood, born date, tags text[]);
        CREATE TABLE "Sales".deal (by_id int REFERENCES hr.staff) PARTITION BY HASH (by_id);
        CREATE TABLE part PARTITION OF "Sales".deal FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        COMMENT ON TABLE hr.staff IS 'People'; COMMENT ON COLUMN hr.staff.id IS 'Badge';
        INSERT INTO hr.staff VALUES (1, 'glad')
        """,
    )
    database = connect(postgres_url.replace("postgresql:", "postgres:"))
    assert [table.name for table in database.catalog.tables] == ["Sales.deal", "hr.staff"]
    staff = database.catalog.table("staff", "hr")
    assert (staff.comment, staff.columns[0].comment) == ("People", "Badge")
    assert [column.kind for column in staff.columns] == ["number", "text", "time", "other"]
    assert database.catalog.keys == (ForeignKey("Sales.deal", ("by_id",), "hr.staff", ("id",)),)
    assert database.values() == {("hr.staff", "mood"): ["glad"]}
    assert database.run("SELECT id FROM hr.staff WHERE mood = 'glad'::mood").rows == [(1,)]
    on_path = connect(postgres_url + "?options=-csearch_path%3Dpublic,hr")
    assert on_path.run("SELECT id FROM staff").rows == [(1,)]
    with pytest.raises(QueryError, match="no such table"):
        connect(postgres_url, schemas="sales").run("SELECT id FROM hr.staff")
    with pytest.raises(SettingsError, match="'nowhere'"):
        connect(postgres_url, schemas="nowhere")


def test_mysql_comments_and_a_second_schema(connect, mysql_url):
    administer(mysql_url, "CREATE TABLE t (a int COMMENT 'Amount') COMMENT 'Things'")
    name = make_url(mysql_url).database
    database = connect(mysql_url.replace(name, "mysql"), schemas=name)
    [table] = database.catalog.tables
    assert (table.name, table.comment, table.columns[0].comment) == (
        f"{name}.t",
        "Things",
        "Amount",
    )
    assert database.run(f"SELECT count(*) FROM {database.table_sql(table)}").rows == [(0,)]


BIG, EXACT = 2**53 + 1, "12345678901234567890.123456789"
KEY = "0f0e0d0c-0b0a-4908-8706-050403020100"
TYPES = {
    "sqlite": {str(BIG): BIG, "x'00ff'": "\\x00ff", "1e999": "Infinity"},
    "mysql": {
        EXACT: Decimal(EXACT),
        "18446744073709551615": 2**64 - 1,
        "x'00ff'": "\\x00ff",
        "CAST('-01:30:00' AS time)": "-1:30:00",
    },
    "postgres": {
        f"{EXACT}::numeric": Decimal(EXACT),
        "'NaN'::numeric": "NaN",
        "'\\x00ff'::bytea": "\\x00ff",
        f"'{{\"n\": {EXACT}}}'::jsonb": {"n": Decimal(EXACT)},
        "interval '1 month 2 days'": "1 mon 2 days",
        "ARRAY[interval '1 year']": ["1 year"],
    },
    "duckdb": {
        f"{EXACT}::decimal(38, 9)": Decimal(EXACT),
        "interval '1 month 2 days'": "1 month 2 days",
        "'2024-01-02 03:04:05.123456789'::timestamp_ns": "2024-01-02 03:04:05.123456789",
        "0.1::float": Decimal("0.1"),
        "{'k': [1]}": {"k": [1]},
    },
}
for name in ("postgres", "duckdb"):
    TYPES[name] |= {
        f"ARRAY[{BIG}, NULL]": [BIG, None],
        f"'{KEY}'::uuid": KEY,
        "'NaN'::float8": "NaN",
        "'infinity'::date": "infinity",
        "NULL::date": None,
        "interval '-90 minutes'": "-1:30:00",
    }


def test_values_come_out_exact(staff):
    database = staff.open()
    types = TYPES[database.dialect]
    [row] = database.run(f"SELECT {', '.join(types)}").rows
    assert json.loads(to_json(row), parse_float=Decimal) == list(types.values())
    if database.dialect in ("postgres", "duckdb"):
        [row] = database.run(f"SELECT '2024-01-02 03:00:00+02'::timestamptz, '{KEY}'::uuid").rows
        assert row == (datetime.datetime(2024, 1, 2, 1, tzinfo=datetime.UTC), uuid.UUID(KEY))


def test_sqlite_keys_as_people_declare_them(connect, make_database):
    path = make_database("""
        CREATE TABLE Artist (Id INTEGER PRIMARY KEY, untyped);
        INSERT INTO Artist VALUES (1, 'text');
        CREATE TABLE a (x REFERENCES artist, y REFERENCES ARTIST (ID), z REFERENCES gone (id));
        CREATE VIEW broken AS SELECT * FROM gone;
    """)
    catalog = connect(path).catalog
    assert [table.name for table in catalog.tables] == ["Artist", "a"]
    assert catalog.keys == tuple(ForeignKey("a", (c,), "Artist", ("Id",)) for c in "xy")
    assert catalog.table("artist").column("untyped").kind == "text"


def test_sqlite_virtual_tables(connect, make_database):
    path = make_database("""
        CREATE VIRTUAL TABLE docs USING fts5 (body, owner);
        INSERT INTO docs VALUES ('red fox', 'o');
        CREATE VIRTUAL TABLE boxes USING rtree (id, low, high); INSERT INTO boxes VALUES (1, 0, 2);
    """)
    database = connect(path)
    assert [table.name for table in database.catalog.tables] == ["docs", "boxes"]
    assert database.run("SELECT body FROM docs WHERE docs MATCH 'fox'").rows == [("red fox",)]
    assert database.run("SELECT id FROM boxes WHERE low < 1").rows == [(1,)]
    for sql in ("SELECT * FROM docs_content", "SELECT (1, 'red fox', 'o') IN docs_content"):
        with pytest.raises(QueryError):
            connect(path, exclude="docs.owner").run(sql)


@pytest.mark.parametrize("prefix", ["", "sqlite:///"])
def test_sqlite_in_wal_mode_with_broken_text_and_an_odd_path(connect, tmp_path, prefix):
    path = tmp_path / ("销售 a#b.db" if prefix else "销售 50%25 ?#.db")
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript("""
            PRAGMA journal_mode = WAL; CREATE TABLE w (v text);
            INSERT INTO w VALUES (CAST(x'4a6f73e9' AS text));
        """)
        database = connect(f"{prefix}{path}")
        assert database.run("SELECT v FROM w").rows == [("Jos\ufffd",)]
        writer.executescript("INSERT INTO w VALUES ('b')")
        assert database.run("SELECT count(*) FROM w").rows == [(2,)]


def test_a_replaced_sqlite_file_is_noticed(connect, make_database):
    path = make_database("CREATE TABLE a (x)")
    database = connect(path)
    database.run("SELECT x FROM a")
    make_database("CREATE TABLE b (y)", "other").replace(path)
    assert database.run("SELECT y FROM b").columns == ["y"]


def test_a_wrong_path_is_an_error_and_makes_no_file(connect, tmp_path):
    for target in ("shpo.db", "sqlite:///shpo.db", "duckdb:///shpo.duckdb", "sqlite://"):
        with pytest.raises(DatabaseError):
            connect(target)
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "notes.db").write_text("some notes")
    with pytest.raises(DatabaseError, match="is not a SQLite"):
        connect("notes.db")


@pytest.mark.parametrize("staff", ["postgres", "mariadb"], indirect=True)
def test_no_error_shows_a_password(staff, connect):
    url = make_url(staff.target)
    place, secret = f"{url.host}:{url.port}", "hunter" + "2"
    for target in (
        f"{url.drivername}://{url.username}:{secret}@{place}/x",
        f"{url.drivername}://{url.username}:a@{secret}@{place}/x",
        f"{url.drivername}://{url.username}@{place}/x?password={secret}&nonsense=1",
        f"{url.drivername}://{url.username}:{secret}",
        f"{url.drivername}:/{url.username}:{secret}@{place}/x",
        f"host={url.host} password={secret}",
    ):
        with pytest.raises(DatabaseError) as caught:
            connect(target).run("SELECT 1")
        assert secret not in "".join(traceback.format_exception(caught.value))


def test_a_missing_driver_says_what_to_install(connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(MissingExtraError, match=r"\[postgres\]"):
        connect("postgresql:///shop")


def test_another_database_needs_a_read_only_account(connect, store):
    registry.register("unheard", "sqlalchemy.dialects.sqlite.pysqlite", "dialect")
    with pytest.raises(SettingsError, match="read_only_account"):
        connect(f"unheard:///{store}")
    database = connect(f"unheard:///{store}", read_only_account=True)
    assert database.run("SELECT count(*) FROM customer").rows == [(5,)]
    assert len(database.catalog.keys) == 2
    assert database.values()["customer", "country"][0] == "Brazil"
    with pytest.raises(QueryError):
        database.run("DELETE FROM customer")
