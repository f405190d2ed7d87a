import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from sqlrecall.errors import (
    CancelledError,
    QueryError,
    QueryTimeoutError,
    RefusedError,
)

COPIES = ", ".join(f"t t{n}" for n in range(24))  # 3 to the 24th rows
ENDLESS = f"SELECT sum({' * '.join(f't{n}.a' for n in range(24))}) FROM {COPIES}"
RUNNING = {
    "postgres": "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
    "AND state = 'active' AND query LIKE '%t t23%' AND pid <> pg_backend_pid()",
    "mysql": "SELECT 1 FROM information_schema.processlist "
    "WHERE db = DATABASE() AND info LIKE '%t t23%' AND id <> connection_id()",
}
SESSIONS = {
    "postgres": "SELECT format('SELECT pg_terminate_backend(%s, 5000)', pid) FROM pg_stat_activity "
    "WHERE datname = current_database() AND application_name = 'sqlrecall'",
    "mysql": "SELECT concat('KILL ', id) FROM information_schema.processlist "
    "WHERE db = DATABASE() AND id <> connection_id()",
}
SERVERS = ["postgres", "mariadb", "mysql"]


def assert_is_idle_and_usable(site, database):
    if query := RUNNING.get(database.dialect):
        assert site.change(query) == []
    assert database.run("SELECT count(*) FROM t").rows == [(3,)]


def test_a_query_past_its_time_is_cancelled_on_the_server(staff):
    database = staff.open()
    with pytest.raises(QueryTimeoutError, match=r"0\.2 s"):
        database.run(ENDLESS, timeout=0.2)
    assert_is_idle_and_usable(staff, database)


def test_the_caller_can_cancel(staff):
    database, cancel = staff.open(timeout=600), threading.Event()
    database.check(ENDLESS)
    threading.Timer(0.2, cancel.set).start()
    with pytest.raises(CancelledError):
        database.run(ENDLESS, cancel=cancel)
    assert_is_idle_and_usable(staff, database)


@pytest.mark.parametrize("tail", ["", " LIMIT 100000000000"])
def test_a_vast_result_streams_up_to_the_row_limit(staff, tail):
    database = staff.open(max_rows=5)
    result = database.run(f"SELECT t0.a FROM {COPIES[: COPIES.index(', t t15')]}{tail}")
    assert (len(result.rows), result.truncated) == (5, True)
    assert not database.run("SELECT a FROM t", max_rows=3).truncated
    assert_is_idle_and_usable(staff, database)


def test_a_result_has_a_size_limit(connect, store):
    database = connect(store, allow_functions="zeroblob")
    with pytest.raises(RefusedError, match="larger than 256 MB"):
        database.run("SELECT zeroblob(30000000) FROM customer, product")
    with pytest.raises(QueryError, match="too big"):
        database.run("SELECT zeroblob(900000000)")


@pytest.mark.parametrize("staff", ["duckdb", "postgres", "mariadb", "mysql"], indirect=True)
def test_counts_multiply_through_aliases(staff):
    database, inner = staff.open(), "(SELECT REPEAT('x', 2000) AS s, REPEAT('y', 900) AS u) AS w"
    with pytest.raises(RefusedError, match="may not build"):
        database.check(f"SELECT REPEAT(s, 600) FROM {inner}")
    assert database.run(f"SELECT LENGTH(REPEAT(u, 600)) FROM {inner}").rows == [(540_000,)]


@pytest.mark.parametrize("staff", ["mariadb", "mysql"], indirect=True)
def test_a_value_too_big_for_the_server_is_an_error_and_not_null(staff):
    sql = "SELECT LENGTH(REPEAT('x', n)) FROM (SELECT a * 100000000 AS n FROM t) AS w"
    with pytest.raises(RefusedError, match="too big for the server"):
        staff.open().run(sql)


def test_opening_keeps_the_locks_that_this_process_holds(connect, store):
    write = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"
    with closing(sqlite3.connect(store)) as own:
        own.execute("BEGIN IMMEDIATE")
        assert connect(store).run("SELECT count(*) FROM product").rows == [(3,)]
        other = subprocess.run([sys.executable, "-c", write, store], capture_output=True)
    assert b"database is locked" in other.stderr


def test_a_checked_query_is_not_compiled_again_to_run(connect, store, monkeypatch):
    database = connect(store)
    database.check("SELECT count(*) FROM product")
    monkeypatch.setattr(database._engine, "compile", None)
    assert database.run("SELECT count(*) FROM product").rows == [(3,)]


def test_sqlite_gives_up_on_time_even_inside_one_slow_call(connect, store):
    database, release = connect(store), threading.Event()
    database.catalog  # noqa: B018
    with database._engine._connection() as connection:
        connection.create_function("instr", 2, lambda *_: release.wait(60))
    with pytest.raises(QueryTimeoutError):
        database.run("SELECT instr('a', 'b')", timeout=0.1)
    assert database.run("SELECT 1").rows == [(1,)]
    release.set()


def test_cost_can_be_capped(staff):
    if staff.engine == "sqlite":
        pytest.skip("SQLite does not estimate cost")
    database = staff.open(max_cost=100_000)
    assert database.run("SELECT count(*) FROM t").rows == [(3,)]
    with pytest.raises(RefusedError, match="max_cost"):
        database.run(ENDLESS)


def test_checking_compiles_and_does_not_run(staff):
    database = staff.open(timeout=5)
    assert database.check(f"SELECT * FROM ({ENDLESS} LIMIT 1) AS x WHERE 1 = ({ENDLESS})")
    with pytest.raises(QueryError, match="colour"):
        database.check("SELECT colour FROM t")


def test_columns_have_the_engines_own_names(staff):
    result = staff.open().run("SELECT a, a, Count( * ) FROM t WHERE a = 0 GROUP BY a")
    counted = {"postgres": "count", "duckdb": "count_star()"}.get(staff.engine, "Count( * )")
    assert (result.columns, result.rows) == (["a", "a", counted], [])


@pytest.mark.parametrize("staff", ["sqlite", "duckdb", "postgres"], indirect=True)
def test_what_is_shareable_of_an_error_quotes_no_stored_value(staff):
    term = "json_extract('{}', ssn)" if staff.engine == "sqlite" else "CAST(ssn AS integer)"
    with pytest.raises(QueryError, match="classified") as caught:
        staff.open().run(f"SELECT {term} FROM person")
    assert "classified" not in caught.value.shareable


def test_threads_share_a_database(staff):
    database = staff.open()
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda n: database.run(f"SELECT max(a) + {n} FROM t").rows, range(18))
    assert list(results) == [[(3 + n,)] for n in range(18)]


@pytest.mark.parametrize("site", SERVERS, indirect=True)
def test_a_dropped_connection_is_reopened(site):
    database = site.open()
    database.run("SELECT 1")
    [(drop,)] = site.change(SESSIONS[database.dialect])
    site.change(drop)
    assert database.run("SELECT count(*) FROM t").rows == [(3,)]


def test_waiting_for_a_lock_ends_at_the_time_limit(connect, postgres_url):
    with psycopg.connect(postgres_url) as other:
        other.execute("CREATE TABLE t (a int); COMMIT; BEGIN; LOCK TABLE t")
        with pytest.raises(QueryTimeoutError):
            connect(postgres_url, timeout=0.3).run("SELECT a FROM t")


def test_a_changed_schema_is_noticed(site):
    database = site.open()
    catalog = database.catalog
    database.run("SELECT a FROM t")
    site.change("INSERT INTO t VALUES (4)")
    database.check("SELECT a FROM t")
    assert database.catalog is catalog
    site.change("ALTER TABLE t RENAME COLUMN a TO b; CREATE TABLE u (c integer)")
    with pytest.raises(QueryError):
        database.check("SELECT a FROM t")
    assert database.run("SELECT count(c) FROM u").rows == [(0,)]
    assert database.catalog.table("t").column("b")


def test_values_are_read_once_and_kept_private(site, monkeypatch):
    database = site.open()
    values = database.values()
    assert values["person", "city"] == ["Lima", "Oslo"]
    assert database.values() is values
    [file] = (site.folder / "cache").rglob("*.json")
    assert file.stat().st_mode & 0o077 == 0
    assert database.holds("person", "city", "Oslo") is True
    assert database.holds("person", "city", "O'slo\\") is False
    monkeypatch.setattr("sqlrecall.database.values.ValueStore._read", None)
    assert site.open().values() == values


def test_values_are_bounded_and_follow_a_file(connect, make_database, monkeypatch):
    monkeypatch.setattr("sqlrecall.database.values.MAX_ROWS_A_TABLE", 3)
    monkeypatch.setattr("sqlrecall.database.values._REST", 0)
    rows = f"('a'), ('{'long' * 30}'), ('b'), ('unread')"
    database = connect(make_database(f"CREATE TABLE w (v text); INSERT INTO w VALUES {rows}"))
    assert database.values() == {("w", "v"): ["a", "b"]}
    time.sleep(0.02)  # files' times are coarse
    make_database("UPDATE w SET v = 'c' WHERE v = 'a'")
    assert database.values() == {("w", "v"): ["c", "b"]}


def test_a_table_that_stalled_is_sampled_again(connect, store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sqlrecall.database.engines.base.Engine.sample_seconds", 0)
        assert connect(store).values() == {}
    assert connect(store).values()["product", "category"] == ["Kitchen", "Office"]
