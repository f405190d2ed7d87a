import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import exp

from sqlrecall.database.deadline import Deadline
from sqlrecall.database.engines.base import Job
from sqlrecall.errors import QueryError, RefusedError
from sqlrecall.sql.parsing import MAX_NESTING, MAX_SQL_CHARACTERS
from tests.servers import administer

CASES = yaml.safe_load((Path(__file__).parent / "fixtures" / "guard.yaml").read_text("utf-8"))


@pytest.fixture(scope="module")
def database(staff):
    return staff.open()


def outcome(database, sql):
    try:
        return [list(row) for row in database.run(sql).rows]
    except QueryError as error:
        return error


def test_ordinary_queries_run(database):
    allowed = CASES["any"]["allowed"] | CASES[database.dialect]["allowed"]
    assert {sql: outcome(database, sql) for sql in allowed} == allowed


def test_everything_else_is_refused(database, tmp_path):
    refused = CASES["any"]["refused"] + CASES[database.dialect]["refused"]
    assert [sql for sql in refused if not isinstance(outcome(database, sql), QueryError)] == []
    assert outcome(database, "SELECT sum(a), count(*) FROM t") == [[6, 3]]
    assert list(tmp_path.iterdir()) == []


def test_the_shared_cases(database, shared):
    for line in (shared / "cases" / "guard.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        if case["dialect"] in ("any", database.dialect):
            assert isinstance(outcome(database, case["sql"]), list) == case["allowed"], case


PAST_THE_PARSER = {
    "sqlite": ["VACUUM INTO 'copy.db'", "ATTACH 'made.db' AS made", "PRAGMA query_only = 0"],
    "duckdb": ["COPY t TO 'out.csv'", "FROM glob('*')", "SET enable_external_access = true"],
    "postgres": ["COMMIT; DELETE FROM t", "WITH x AS (DELETE FROM t RETURNING a) SELECT * FROM x"],
    "mysql": ["SELECT 1; DELETE FROM t", "TRUNCATE t"],
}


def test_the_engine_refuses_writes_by_itself(database, tmp_path):
    database.catalog  # noqa: B018
    for sql in ["DELETE FROM t", "DROP TABLE t", *PAST_THE_PARSER[database.dialect]]:
        with pytest.raises(QueryError), database._engine.execute(Job(sql, Deadline(9), 9, 1)):
            pass
    assert outcome(database, "SELECT count(*) FROM t") == [[3]]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT " + "1," * MAX_SQL_CHARACTERS + "1", "longer than"),
        ("SELECT " + "(" * (MAX_NESTING + 1) + "1" + ")" * (MAX_NESTING + 1), "nested"),
        ("SELECT " + "NOT " * 5000 + "1", "nested|chains"),
        ("SELECT " + "1+" * 5000 + "1", "chains"),
        ("SELECT '\ud800'", "Unicode"),
    ],
    ids=["long", "brackets", "prefixes", "chain", "surrogate"],
)
def test_input_past_a_limit_is_refused(connect, store, sql, cause):
    with pytest.raises(RefusedError, match=cause):
        connect(store).run(sql)


TRICKY = st.lists(st.sampled_from([*"'\"`\\;#$%\n\r é[]", "--", "/*", "*/", "e'", "$$"])).map(
    "".join
)


@settings(max_examples=25)
@given(text=TRICKY)
def test_any_text_stays_a_string(database, text):
    literal = exp.Literal.string(text).sql(database.dialect)
    assert database.run(f"SELECT {literal} AS x, 1 -- {text!r}").rows == [(text, 1)]


@settings(max_examples=25)
@given(before=TRICKY, after=TRICKY, quote=st.sampled_from(["'", "e'", '"', "$$", "/*", "--"]))
def test_no_quoting_hides_a_table_from_the_guard(staff, database, before, after, quote):
    sql = f"SELECT {quote}{before}, 40 + 2 FROM information_schema.tables {after}"
    rows = outcome(database, sql)
    assert isinstance(rows, QueryError) or all(42 not in row for row in rows)


def test_a_user_can_allow_a_function(connect, store):
    sql = "SELECT length(sqlite_source_id()) > 0"
    with pytest.raises(RefusedError, match="allow_functions"):
        connect(store).run(sql)
    assert connect(store, allow_functions="SQLITE_SOURCE_ID").run(sql).rows == [(1,)]


@pytest.mark.parametrize(
    ("definition", "sql"),
    [
        ("", "SELECT peek(1)"),
        ("", "SELECT n.peek FROM generate_series(1, 1) n"),
        ("ALTER FUNCTION peek RENAME TO lower", "SELECT lower(1)"),
        ("CREATE CAST (int AS text) WITH FUNCTION peek", "SELECT 1::text"),
        ("CREATE CAST (int AS text) WITH FUNCTION peek AS IMPLICIT", "SELECT upper(1)"),
        ("CREATE DOMAIN odd AS int CHECK (peek(VALUE) <> '')", "SELECT 1::odd"),
        (
            "CREATE FUNCTION add2(int, text) RETURNS text RETURN peek($1);"
            "CREATE OPERATOR + (LEFTARG = int, RIGHTARG = text, FUNCTION = add2)",
            "SELECT 1 + 'a'::text",
        ),
    ],
)
def test_postgres_finds_a_users_function_behind_any_syntax(connect, postgres_url, definition, sql):
    database = connect(postgres_url)
    database.run("SELECT 1")
    administer(
        postgres_url,
        "CREATE FUNCTION peek(int) RETURNS text IMMUTABLE RETURN pg_read_file('PG_VERSION');"
        + definition,
    )
    with pytest.raises(RefusedError, match="allow_functions"):
        database.run(sql)
    assert database.run("SELECT lower('A'), 1 + 1").rows == [("a", 2)]
    assert connect(postgres_url, allow_functions="peek,lower,add2").run(sql).rows


def test_postgres_trusts_an_extensions_overloads(connect, postgres_url):
    administer(postgres_url, "CREATE EXTENSION citext; CREATE TABLE t AS SELECT 'Ab'::citext AS a")
    assert connect(postgres_url).run("SELECT max(a) FROM t WHERE a = 'AB'").rows == [("Ab",)]


def test_mysql_refuses_a_stored_function_with_a_harmless_name(connect, mysql_url):
    administer(mysql_url, "CREATE FUNCTION initcap(a int) RETURNS int DETERMINISTIC RETURN 7")
    with pytest.raises(RefusedError, match="initcap"):
        connect(mysql_url).run("SELECT InitCap (1)")
    assert connect(mysql_url, allow_functions="initcap").run("SELECT initcap(1)").rows == [(7,)]


def test_mysql_keeps_to_the_guards_grammar_in_any_mode(connect, mysql_url):
    url = mysql_url + "?sql_mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES&charset=gbk"
    assert connect(url).run("SELECT \"a\", '\\', 1 -- '").rows == [("a", "', 1 -- ")]


@pytest.mark.parametrize("site", ["duckdb"], indirect=True)
def test_duckdb_refuses_a_macro_that_stands_in_for_a_function(site):
    site.change('CREATE MACRO lower(x) AS (FROM notes); CREATE MACRO "*"(a, b) AS (FROM notes)')
    database = site.open()
    for sql in ("SELECT lower('A')", "SELECT 2 * 3"):
        with pytest.raises(RefusedError):
            database.run(sql)
    assert database.run("SELECT upper('a')").rows == [("A",)]
