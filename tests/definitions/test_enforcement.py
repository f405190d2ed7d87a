import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from sqlrecall.definitions import read_definitions
from sqlrecall.definitions.departures import departures
from sqlrecall.definitions.enforcement import enforce
from sqlrecall.errors import InputError
from sqlrecall.sql.dialects import render
from sqlrecall.types import Note
from tests.engines import ENGINES, database_with


@pytest.fixture
def enforced(shop):
    shop.notes.add("filter", "customers", "is_test = false")
    shop.notes.add("filter", "orders", "deleted_at IS NULL AND status <> 90")
    database = shop.database
    return lambda sql: enforce(database.parse(sql), shop.knowledge.definitions(), database)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT name FROM customers", "SELECT name FROM customers WHERE is_test = FALSE"),
        (
            "SELECT 1 FROM customers c WHERE id = 1 OR id = 2",
            "SELECT 1 FROM customers AS c WHERE (id = 1 OR id = 2) AND c.is_test = FALSE",
        ),
        (
            "SELECT 1 FROM refunds r LEFT JOIN orders o ON o.id = r.order_id AND o.status = 30",
            "SELECT 1 FROM refunds AS r LEFT JOIN orders AS o ON o.id = r.order_id "
            "AND o.status = 30 AND o.deleted_at IS NULL",
        ),
        (
            "SELECT 1 FROM refunds FULL JOIN customers ON cents = id",
            "SELECT 1 FROM refunds FULL JOIN (SELECT * FROM customers WHERE is_test = FALSE) "
            "AS customers ON cents = id",
        ),
        ("SELECT 1 FROM customers WHERE NOT is_test", None),
        ("SELECT 1 FROM Customers WHERE 0 = CUSTOMERS.IS_TEST", None),
        ("SELECT 1 FROM orders WHERE status IN (20, 30) AND (deleted_at IS NULL)", None),
        ("WITH customers AS (SELECT 1 AS id) SELECT id FROM customers", None),
    ],
)
def test_only_what_is_missing_is_added(enforced, sql, expected):
    result = enforced(sql)
    assert render(result.tree, "sqlite") == (expected or sql)
    assert bool(result.added) is bool(expected)


def drawn_query(draw, depth=0):
    joins = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
    tables = ["customers", "orders", "main.orders", *(["q"] * (depth == 0))]

    def source():
        if depth < 2 and draw.random() < 0.15:
            return f"({drawn_query(draw, depth + 1)})"
        return draw.choice(tables)

    sql, names = f"{source()} a", ["a"]
    for name in "bc"[: draw.randrange(3)]:
        on = f"ON {name}.id = {draw.choice(names)}.id + {draw.randrange(2)}"
        group = f"({source()} {name} {draw.choice(joins)} customers x{name} USING (id))"
        on = "USING (id)" if name == "b" and draw.random() < 0.2 else on
        sql += (
            f" {draw.choice(joins)} {group if draw.random() < 0.1 else f'{source()} {name}'} {on}"
        )
        names.append(name)
    tests = [
        "1 = 1",
        f"{names[-1]}.id IS NULL",
        "a.id = 3 OR a.id = 2",
        "a.id NOT IN (SELECT id FROM customers)",
        "EXISTS (SELECT 1 FROM orders WHERE customer_id = a.id)",
        "a.id <= (SELECT COUNT(*) FROM orders o WHERE o.status > 20)",
    ]
    shown = " + ".join(f"COALESCE({name}.id, 0)" for name in names)
    sql = f"SELECT {shown} AS id FROM {sql} WHERE {draw.choice(tests)}"
    if draw.random() < 0.2:
        sql += f" {draw.choice(['UNION ALL', 'EXCEPT'])} SELECT id FROM customers"
    return sql if depth else f"WITH q AS ({drawn_query(draw, 1)}) {sql}"


def test_a_query_gives_what_it_would_if_the_hidden_rows_were_gone(enforced, shop_path):
    with closing(sqlite3.connect(shop_path)) as whole, closing(sqlite3.connect(":memory:")) as cut:
        whole.backup(cut)
        cut.execute("DELETE FROM customers WHERE is_test")
        cut.execute("DELETE FROM orders WHERE deleted_at IS NOT NULL OR status = 90")
        for seed in range(300):
            sql = drawn_query(random.Random(seed))
            written = render(enforced(sql).tree, "sqlite")
            assert Counter(whole.execute(written)) == Counter(cut.execute(sql)), (sql, written)
            assert enforced(written).added == (), written


ON_EVERY_ENGINE = [
    "SELECT COUNT(*) FROM {c} a, {c} b WHERE a.id <= b.id",
    "SELECT COUNT(*), COUNT(b.id) FROM t LEFT JOIN {c} b ON b.id = t.a",
    "SELECT COUNT(*), COUNT(a.id) FROM {c} a RIGHT JOIN t ON a.id = t.a",
    "SELECT COUNT(*), COUNT(b.is_test) FROM person LEFT JOIN {c} b USING (id)",
    "SELECT COUNT(*) FROM t LEFT JOIN ({c} b JOIN {c} d ON b.id <= d.id) ON b.id = t.a",
    "SELECT COUNT(*) FROM ({c} b JOIN t ON b.id = t.a)",
    "WITH RECURSIVE r (n) AS (SELECT MIN(id) FROM {c} UNION ALL "
    "SELECT id FROM r JOIN {c} ON id = n + 1) SELECT COUNT(*) FROM r",
    "(SELECT id FROM {c} ORDER BY id DESC LIMIT 2) UNION SELECT 9 ORDER BY 1",
]
OWN_FORMS = {
    "postgres": [
        "SELECT COUNT(*) FROM t, LATERAL (SELECT 1 FROM {c} WHERE id <= t.a) x",
        "SELECT SUM(x) FROM {c} AS a (x, y)",
        "SELECT COUNT(public.{c}.id) FROM public.{c} FULL JOIN t ON id = a",
    ],
    "duckdb": [
        "SELECT COUNT(*) FROM t ANTI JOIN {c} ON id = a",
        "SELECT SUM(id) FROM t ASOF JOIN {c} ON a >= id",
        "FROM {c} ORDER BY id",
        "SELECT * FROM {c} PIVOT (COUNT(*) FOR id IN (1, 2, 3))",
    ],
}


@pytest.mark.parametrize("engine", ENGINES[1:])
def test_each_engines_forms(engine, tmp_path):
    script = "".join(
        f"CREATE TABLE {name} (id integer, is_test boolean); INSERT INTO {name} VALUES {rows};"
        for name, rows in (
            ("whole", "(1, false), (2, true), (3, false)"),
            ("cut", "(1, false), (3, false)"),
        )
    )
    with database_with(engine, tmp_path, script) as database:
        definitions = read_definitions([Note("filter", "whole", "NOT is_test")], database)
        for sql in (*ON_EVERY_ENGINE, *OWN_FORMS.get(engine, ())):
            tree = enforce(database.parse(sql.format(c="whole")), definitions, database).tree
            written = render(tree, database.dialect)
            assert database.run(written).rows == database.run(sql.format(c="cut")).rows, written


def test_a_hidden_row_is_no_match(enforced, shop):
    sql = (
        "SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id "
        "WHERE o.id IS NULL AND o.deleted_at IS NULL ORDER BY 1"
    )
    assert shop.run(render(enforced(sql).tree, "sqlite")).rows == [("Bo",), ("Cy",)]


def test_a_filters_own_subquery_sees_every_row(enforced, shop):
    text = "NOT EXISTS (SELECT 1 FROM customers c WHERE c.id = customer_id AND c.is_test)"
    shop.notes.add("filter", "orders", text)
    first = enforced("SELECT c.id FROM orders c ORDER BY 1")
    second = enforced(sql := render(first.tree, "sqlite"))
    assert shop.run(sql).rows == [(1,), (2,), (3,), (5,)]
    assert (second.added, second.contradicted) == ((), ())
    with pytest.raises(InputError, match="something else"):
        enforced("WITH customers AS (SELECT 1 AS id) SELECT 1 FROM orders")


@pytest.mark.parametrize(
    ("sql", "interest"),
    [
        ("SELECT COUNT(*) FROM customers WHERE is_test = true", "contradicted"),
        ("SELECT COUNT(*) FROM customers WHERE id > 0 AND is_test", "contradicted"),
        ("SELECT COUNT(*) FROM orders WHERE deleted_at IS NOT NULL", "contradicted"),
        ("SELECT COUNT(*) FROM orders WHERE deleted_at >= '2024-01-01'", "contradicted"),
        ("SELECT SUM(CASE WHEN status = 90 THEN 1 ELSE 0 END) FROM orders", "contradicted"),
        ("WITH c AS (SELECT * FROM customers) SELECT 1 FROM c WHERE is_test = 1", "contradicted"),
        ("SELECT COUNT(*) FROM orders WHERE status IN (30, 90)", "asked_about"),
        ("SELECT COUNT(*) FROM orders WHERE DATE(deleted_at) = DATE('now')", "asked_about"),
        ("SELECT COUNT(deleted_at) FROM orders", "asked_about"),
        ("SELECT AVG(is_test) FROM customers", "asked_about"),
        ("SELECT COUNT(*) FILTER (WHERE NOT is_test) / COUNT(*) FROM customers", "asked_about"),
        ("SELECT is_test, COUNT(*) FROM customers GROUP BY 1", "asked_about"),
        ("SELECT status, COUNT(*) FROM orders GROUP BY status", "asked_about"),
        ("SELECT status FROM orders WHERE status > 10 AND deleted_at IS NULL", None),
        ("SELECT * FROM customers WHERE NOT is_test", None),
    ],
)
def test_a_question_about_hidden_rows_is_told(enforced, sql, interest):
    result = enforced(sql)
    told = [name for name in ("contradicted", "asked_about") if getattr(result, name)]
    assert told == ([interest] if interest else [])


@pytest.mark.parametrize("change", ["RENAME is_test TO is_fake", "RENAME TO clients"])
def test_a_broken_filter_stops_answers_from_its_table(enforced, shop_path, change):
    with closing(sqlite3.connect(shop_path)) as connection:
        connection.execute(f"ALTER TABLE customers {change}")
    assert enforced("SELECT 1 FROM refunds").filters == ()
    with pytest.raises(InputError, match="no longer fits"):
        enforced(f"SELECT 1 FROM {'clients' if 'clients' in change else 'customers'}")


SOLD = "FROM orders WHERE status IN (20, 30)"


@pytest.mark.parametrize(
    ("metric", "sql", "kinds"),
    [
        ("revenue", f"SELECT customer_id, ROUND(SUM(cents) / 100.0, 2) {SOLD} GROUP BY 1", []),
        ("revenue", "SELECT SUM(o.cents * 0.01) FROM orders o WHERE o.status = 30", []),
        (
            "revenue",
            "SELECT SUM(CASE WHEN status = 20 OR status = 30 THEN cents ELSE 0 END) / 100.0 "
            "FROM orders",
            [],
        ),
        ("revenue", f"WITH s AS (SELECT * {SOLD}) SELECT SUM(cents) / 100.0 FROM s", []),
        ("revenue", f"SELECT c / 100.0 FROM (SELECT SUM(cents) AS c {SOLD})", []),
        ("revenue", f"SELECT id {SOLD} GROUP BY id ORDER BY SUM(cents) DESC", []),
        ("revenue", f"SELECT 100.0 * SUM(cents) / SUM(SUM(cents)) OVER () {SOLD} GROUP BY id", []),
        ("revenue", f"SELECT SUM(cents) {SOLD}", ["scale"]),
        ("revenue", f"SELECT SUM(cents) {SOLD} GROUP BY id ORDER BY SUM(cents)", ["scale"]),
        ("revenue", f"SELECT c FROM (SELECT SUM(cents) AS c {SOLD})", ["scale"]),
        ("revenue", f"SELECT SUM(cents) / 100 {SOLD}", ["division"]),
        ("revenue", f"SELECT AVG(cents) / 100.0 {SOLD}", ["aggregate"]),
        ("revenue", f"SELECT SUM(DISTINCT cents) / 100.0 {SOLD}", ["aggregate"]),
        ("revenue", "SELECT SUM(cents) / 100.0 FROM refunds", ["aggregate"]),
        ("revenue", "SELECT SUM(cents) / 100.0 FROM orders", ["condition"]),
        ("revenue", "SELECT SUM(cents) / 100.0 FROM orders WHERE status < 31", ["condition"]),
        ("aov", f"SELECT AVG(cents) / 100.0 {SOLD}", []),
        ("aov", f"SELECT SUM(cents) / (100.0 * COUNT(id)) {SOLD}", []),
        ("aov", f"SELECT AVG(cents) {SOLD}", ["scale"]),
        ("aov", f"SELECT SUM(cents) / 100.0 / COUNT(DISTINCT customer_id) {SOLD}", ["aggregate"]),
        (
            "buyers",
            "SELECT COUNT(DISTINCT c.id) FROM orders JOIN customers c ON c.id = customer_id",
            [],
        ),
        ("buyers", "SELECT COUNT(customer_id) FROM orders, customers", ["aggregate"]),
        ("sales", "SELECT COUNT(*) FROM refunds", ["aggregate"]),
        ("sales", "SELECT SUM(1) FROM orders", []),
    ],
)
def test_departures_from_a_metric(enforced, shop, metric, sql, kinds):
    shop.notes.add("metric", "revenue", f"SELECT SUM(cents) / 100.0 {SOLD} AND deleted_at IS NULL")
    shop.notes.add("metric", "aov", f"SELECT SUM(cents) / 100.0 / COUNT(*) {SOLD}")
    shop.notes.add("metric", "sales", "SELECT COUNT(*) FROM orders")
    shop.notes.add(
        "metric",
        "buyers",
        "SELECT COUNT(DISTINCT customer_id) FROM orders JOIN customers c ON c.id = customer_id",
    )
    definitions, database = shop.knowledge.definitions(), shop.database
    found = departures(database.parse(sql), definitions.metric(metric), definitions, database)
    assert [departure.kind for departure in found] == kinds
