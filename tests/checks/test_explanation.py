import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from sqlglot import ParseError, exp, parse_one

from sqlrecall.checks.explanation import describe, explain, name_of
from sqlrecall.checks.explanation.sentences import Sentences
from sqlrecall.database import open_database
from sqlrecall.definitions import read_definitions
from sqlrecall.question import languages
from sqlrecall.question.languages import LANGUAGES, say
from sqlrecall.settings import load_settings
from sqlrecall.sql.query import Query
from sqlrecall.types import Note, Target

CASES = tomllib.loads((Path(__file__).parent / "fixtures/explanations.toml").read_text("utf-8"))
SHOP = """
CREATE TABLE customer (
    id INTEGER PRIMARY KEY, name TEXT, city TEXT, country TEXT, age INTEGER, is_test BOOLEAN
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customer (id), status INTEGER,
    amt_cents INTEGER, placed_at TIMESTAMP, ship_dt INTEGER, paid_time INTEGER
);
INSERT INTO orders VALUES (1, 1, 30, 950, '2026-03-04 10:00:00', 20260305, 1772618400);
"""
NOTES = [
    Note(
        "metric", "revenue, 销售额", "SELECT SUM(amt_cents) / 100.0 FROM orders WHERE status = 30"
    ),
    Note("filter", "customer", "NOT is_test"),
    Note("labels", "orders.status", "30 = delivered, 已送达; 90 = cancelled, 已取消"),
    Note("name", "orders.placed_at", "下单时间"),
    Note("name", "orders.amt_cents", "金额"),
    Note("name", "orders.ship_dt", "发货日期"),
    Note("name", "orders.paid_time", "付款时间"),
]


def open_shop(folder):
    with closing(sqlite3.connect(folder / "shop.db")) as connection:
        connection.executescript(SHOP)
    database = open_database(load_settings(db=str(folder / "shop.db"), cache_dir=folder))
    return read_definitions(NOTES, database), database


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    definitions, database = open_shop(tmp_path_factory.mktemp("shop"))
    with database:
        yield definitions, database


def words(shop, sql, language, defined=False, dialect="sqlite"):
    definitions, database = shop
    tree = database.parse(sql) if dialect == "sqlite" else parse_one(sql, dialect)
    metrics = definitions.metrics if defined else ()
    return explain(Query(tree, database.catalog), language, *shop, metrics=metrics)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("case", CASES["case"], ids=lambda case: case["sql"])
def test_explanation(shop, case, language):
    assert words(shop, case["sql"], language, case.get("defined")) == case[language]


def test_a_stored_word_is_not_replaced_by_its_label_in_the_other_language(shop):
    definitions = read_definitions([Note("labels", "customer.country", "Canada = 加拿大")], shop[1])
    sql = "SELECT COUNT(*) FROM customer WHERE country = 'Canada'"
    assert "“Canada”" in words((definitions, shop[1]), sql, "en")
    assert "“加拿大”" in words((definitions, shop[1]), sql, "zh")


@pytest.mark.parametrize(
    ("dialect", "test", "period"),
    [
        ("postgres", "EXTRACT(YEAR FROM placed_at) = 2026", "in 2026"),
        ("postgres", "placed_at::date <= DATE '2026-03-31'", "before 1 April 2026"),
        ("postgres", "TO_CHAR(placed_at, 'YYYY-MM') = '2026-03'", "in March 2026"),
        ("postgres", "DATE_TRUNC('week', placed_at) = DATE_TRUNC('week', NOW())", "this week"),
        (
            "postgres",
            "placed_at >= NOW() - INTERVAL '7 days' AND placed_at < NOW()",
            "in the last 7 days",
        ),
        ("mysql", "DATE(placed_at) = DATE_SUB(CURDATE(), INTERVAL 1 DAY)", "yesterday"),
        ("mysql", "YEAR(placed_at) BETWEEN 2024 AND 2025", "from 2024 through 2025"),
    ],
)
def test_periods_of_other_dialects(shop, dialect, test, period):
    sql = f"SELECT COUNT(*) FROM orders WHERE {test}"
    assert words(shop, sql, "en", dialect=dialect) == f"Counts orders placed {period}."


def test_names_and_single_conditions(shop):
    definitions, database = shop
    query = Query(database.parse("SELECT id FROM orders WHERE status <> 90"), database.catalog)
    test = query.tree.find(exp.NEQ)
    assert describe(test, query, "en", *shop) == "status is not “cancelled”"
    assert describe(test, query, "zh", *shop) == "状态不为“已取消”"
    assert name_of(Target("orders", "ship_dt"), "en", definitions, query.catalog) == "ship date"
    assert name_of(Target("orders"), "zh", definitions, query.catalog) == "订单"


def test_languages_have_the_same_entries():
    files = Path(languages.__file__).parent.glob("*/explanation.toml")
    english, chinese = (tomllib.loads(file.read_text("utf-8")) for file in files)
    assert english.keys() == chinese.keys()


TESTS = [
    *("o.status = 30", "o.amt_cents > 500", "c.country IN ('Peru', 'Chile')", "c.city IS NULL"),
    *("c.name LIKE '%a'", "c.age BETWEEN 20 AND 30", "NOT c.is_test", "c.name GLOB 'A*'"),
    *("o.placed_at >= '2026-01-01'", "o.placed_at < '2027-01-01'", "o.ship_dt <= 20260331"),
    *("o.placed_at >= DATE('now', '-7 days')", "o.placed_at < DATETIME('now')"),
    *("(c.age < 18 OR c.city = 'Lima')", "o.amt_cents > c.age"),
    "c.id IN (SELECT customer_id FROM orders WHERE status = 90)",
    "EXISTS (SELECT 1 FROM orders p WHERE p.customer_id = c.id AND p.id > o.id)",
]
JOIN = "orders o JOIN customer c ON c.id = o.customer_id"
FRAMES = [
    f"SELECT c.name FROM {JOIN} WHERE {{}}",
    f"SELECT SUM(o.amt_cents) / 100.0 FROM {JOIN} AND {{}} GROUP BY c.city",
    f"SELECT SUM(CASE WHEN {{}} THEN 1 ELSE 0 END) FROM {JOIN}",
    f"WITH t AS (SELECT c.age FROM {JOIN} WHERE {{}}) SELECT MAX(age) FROM t",
    f"SELECT city FROM customer UNION SELECT c.city FROM {JOIN} WHERE {{}}",
    "SELECT c.name FROM customer c LEFT JOIN orders o ON c.id = o.customer_id AND {}",
]


@settings(max_examples=150)
@given(
    st.sampled_from(FRAMES),
    st.lists(st.sampled_from(TESTS), min_size=2, max_size=4, unique=True),
    st.sampled_from(LANGUAGES),
    st.booleans(),
)
def test_dropping_or_reversing_a_condition_shows(shop, frame, tests, language, defined):
    first, *rest = tests
    variants = (tests, rest, [f"NOT ({first})", *rest])
    said = {words(shop, frame.format(" AND ".join(v)), language, defined) for v in variants}
    assert len(said) == 3


ATOMS = ["age", "c.id", "placed_at", "lost", "1", "-2.5", "1e999", "NULL", "TRUE", "''", "'{a}'"]
ATOMS += ["'9999-12-31'", "'2026-13-45'", "99999999999999", "'now'", "NOW()", "CURRENT_DATE", "?"]
FORMS = [
    *("({} + {})", "({} / {})", "(100 * {} / {})", "({} = {})", "({} <= {})", "({} OR {})"),
    *("(NOT {})", "({} LIKE {})", "({} IS NULL)", "({} BETWEEN {} AND {})", "({} IN ({}, {}))"),
    *("SUM({})", "COUNT(DISTINCT {})", "MAX({}, {})", "COUNT(*) FILTER (WHERE {})", "F({})"),
    *("DATE({})", "DATE({}, {})", "DATE_TRUNC('month', {})", "EXTRACT(YEAR FROM {})", "ROUND({})"),
    *("CAST({} AS DATE)", "CAST({} AS INT)", "({} - INTERVAL '1 day')", "COALESCE({}, {})"),
    *("CASE WHEN {} THEN {} END", "CASE {} WHEN {} THEN 1 ELSE {} END", "({} || {})"),
    *("LAG({}) OVER (ORDER BY {})", "SUM({}) OVER (PARTITION BY {})", "(SELECT {} FROM orders)"),
    *("({} IN (SELECT {} FROM orders))", "EXISTS (SELECT {} WHERE {})", "({} > ALL (SELECT {}))"),
]
QUERIES = [
    "SELECT {} FROM customer c, orders WHERE {} GROUP BY {} HAVING {} ORDER BY 1, 9 LIMIT 2",
    "WITH RECURSIVE c AS (SELECT {} AS id UNION SELECT {} FROM c WHERE {}) SELECT {} FROM c",
    "SELECT DISTINCT c.* FROM (SELECT {} AS age, {}) c FULL JOIN orders ON {} ORDER BY {}",
    "(SELECT {}) INTERSECT SELECT {} FROM (VALUES ({})) c WHERE {} ORDER BY 1",
]


def filled(forms, parts):
    lists = st.lists(parts, min_size=4, max_size=4)
    return st.builds(lambda form, values: form.format(*values), st.sampled_from(forms), lists)


VALUES = st.recursive(st.sampled_from(ATOMS), lambda inner: filled(FORMS, inner), max_leaves=12)


@settings(max_examples=300)
@given(filled(QUERIES, VALUES), st.sampled_from(LANGUAGES), st.sampled_from(["sqlite", "postgres"]))
def test_any_query_is_put_into_words(shop, sql, language, dialect):
    definitions, database = shop
    try:
        query = Query(parse_one(sql, dialect), database.catalog)
    except ParseError:
        reject()
    # Without the last resort of `explain`, which would hide a fault.
    text = Sentences(query, language, *shop, definitions.metrics).explanation()
    assert "SELECT" not in text and text.endswith((".", "。"))


def test_a_query_that_is_too_deep_says_so(shop):
    sql = "SELECT " + " + ".join(["age"] * 390) + " FROM customer"
    assert words(shop, sql, "en") == say("en", "explanation.beyond")
