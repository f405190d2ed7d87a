import sqlite3
from contextlib import closing

import pytest

import sqlrecall
from sqlrecall.errors import InputError
from sqlrecall.types import Target

REVENUE = "SELECT SUM(cents) / 100.0 FROM orders WHERE status = 30"


def test_each_kind_becomes_a_typed_value(shop):
    shop.notes.add("metric", "revenue，Sales、 销售额", REVENUE, time="ORDERS.Placed_At")
    shop.notes.add("filter", "Customers", "NOT is_test")
    shop.notes.add("labels", "orders.status", "30 = delivered, 已送达; 90 = cancelled")
    shop.notes.add("name", "customers", "client，客户\nClient")
    found = shop.knowledge.definitions()
    metric = found.metric("SALES")
    assert (metric.names, metric.time) == (("revenue", "Sales", "销售额"), ("orders", "placed_at"))
    assert metric.measures[0].expression.sql("sqlite") == "SUM(orders.cents) / 100.0"
    assert [(f.table, f.on(None).sql()) for f in found.filters] == [("customers", "NOT is_test")]
    assert found.labels == {("orders", "status"): {30: ("delivered", "已送达"), 90: ("cancelled",)}}
    assert found.names == {Target("customers"): ("client", "客户")}
    assert shop.knowledge.definitions() is found


@pytest.mark.parametrize(
    "text",
    [
        "30＝delivered，已送达；９０＝cancelled。",
        "30: delivered, 已送达\r\n\r\n90：cancelled\n",
        "30 = delivered, 已送达, 90 = cancelled,",
        "'30' -> 'delivered' / 已送达; 90.0 -> cancelled",
    ],
)
def test_labels_as_people_type_them(shop, text):
    shop.notes.add("labels", "orders.status", text)
    labels = shop.knowledge.definitions().labels["orders", "status"]
    assert labels == {30: ("delivered", "已送达"), 90: ("cancelled",)}
    assert {type(code) for code in labels} == {int}


def test_a_code_takes_the_letter_case_and_type_that_is_stored(shop):
    shop.notes.add("labels", "customers.tier", "ent = enterprise; 01 = legacy")
    shop.notes.add("labels", "customers.is_test", "true = test; 0 = real")
    labels = shop.knowledge.definitions().labels
    assert list(labels["customers", "tier"]) == ["ENT", "01"]
    assert list(labels["customers", "is_test"]) == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "select sum（CENTS）／100.0 as revenue\nfrom Orders where status＝30；",
        "SUM(orders.cents) FILTER (WHERE orders.status = 30) / 100.0",
        "SELECT (SELECT SUM(cents) FROM orders WHERE status = 30) / 100.0",
    ],
)
def test_a_metric_as_people_type_it(shop, text):
    shop.notes.add("metric", "revenue", text)
    assert shop.run(shop.knowledge.definitions().metric("revenue").sql).rows == [(113.5,)]


def test_punctuation_inside_a_value_is_kept(shop):
    shop.notes.add("filter", "customers", "WHERE name NOT IN（‘测试（旧）’，'a，b'）;")
    condition = shop.knowledge.definitions().filters[0].on(None)
    assert condition.sql() == "NOT name IN ('测试（旧）', 'a，b')"


@pytest.mark.parametrize(
    ("kind", "subject", "text", "message"),
    [
        ("metric", "m", "SELECT SUM(cent) FROM orders", "no column 'cent' in orders"),
        ("metric", "m", "SELECT SUM(cents) FROM order_s", "no such table"),
        ("metric", "m", "SELECT cents FROM orders", "inside SUM"),
        ("metric", "m", "SELECT SUM(cents) + id FROM orders", "inside SUM"),
        ("metric", "m", "SELECT SUM(cents), COUNT(*) FROM orders", "one number"),
        ("metric", "m", "SELECT SUM(cents) FROM orders GROUP BY status", "GROUP BY"),
        ("metric", "m", "SELECT SUM(cents) FROM orders, refunds", "Say which"),
        ("metric", "m", "SELECT SUM(c) FROM (SELECT cents c FROM orders)", "no subquery"),
        ("metric", "m", "SELECT SUM(cents) / (SELECT 2 FROM refunds) FROM orders", "brackets"),
        ("metric", "m", "SELECT SUM(nonsense(cents)) FROM orders", "does not run"),
        ("metric", "m", "all the money that we made", "parse"),
        ("filter", "customers", "NOT is_tst", "no column 'is_tst'"),
        ("filter", "customer", "NOT is_test", "Did you mean 'customers'"),
        ("filter", "customers.is_test", "NOT is_test", "subject is a table"),
        ("filter", "customers", "1 = 1", "no column of customers"),
        ("filter", "customers", "id > 1 ORDER BY id", "one condition"),
        ("filter", "customers", "id > 1 UNION SELECT 1", "one condition"),
        ("labels", "orders", "30 = delivered", "table.column"),
        ("labels", "orders.status", "delivered = 30", "holds numbers"),
        ("labels", "orders.status", "30 delivered", "code = label"),
        ("labels", "orders.status", "30 = a; 30 = b", "twice"),
        ("name", "orders.state", "stage", "Did you mean 'orders.status'"),
    ],
)
def test_a_wrong_definition_is_refused_with_its_cause(shop, kind, subject, text, message):
    with pytest.raises(InputError, match=message):
        shop.notes.add(kind, subject, text)
    assert shop.notes.list() == []


def test_a_metrics_time_must_hold_times(shop):
    with pytest.raises(InputError, match=r"orders\.cents does not hold dates"):
        shop.notes.add("metric", "revenue", REVENUE, time="orders.cents")


def test_a_name_belongs_to_one_metric(shop):
    shop.notes.add("metric", "revenue, sales", REVENUE)
    with pytest.raises(InputError, match="'sales' is already defined"):
        shop.notes.add("metric", "Sales", "SELECT COUNT(*) FROM orders")


def test_a_definition_that_the_schema_breaks_is_set_apart(shop, shop_path):
    shop.notes.add("metric", "revenue, sales", REVENUE)
    with closing(sqlite3.connect(shop_path)) as connection:
        connection.execute("ALTER TABLE orders RENAME status TO stage")
    found = shop.knowledge.definitions()
    assert (found.metrics, found.broken[0].names) == ((), ("revenue", "sales"))
    assert "no column 'status'" in str(found.broken[0])


def test_a_filter_on_an_excluded_column_closes_its_table(shop, shop_path):
    shop.notes.add("filter", "customers", "NOT is_test")
    settings = {"library": "shop.sqlrecall", "model": "none", "exclude": "customers.is_test"}
    with sqlrecall.connect(shop_path, **settings) as narrow:
        assert (
            narrow.knowledge.definitions().filters_on(narrow.database.catalog.table("orders")) == []
        )
        with pytest.raises(InputError, match="no longer fits"):
            narrow.knowledge.definitions().filters_on(narrow.database.catalog.table("customers"))


def test_the_calendar_settings(shop_path):
    given = {"library": ":memory:", "model": "none"}
    with sqlrecall.connect(shop_path, time_zone="asia/shanghai", week_start="Sun", **given) as shop:
        assert (shop.settings.time_zone, shop.settings.week_start) == ("Asia/Shanghai", "sunday")
    with pytest.raises(sqlrecall.Error, match="no time zone 'Beijing'"):
        sqlrecall.connect(shop_path, time_zone="Beijing", **given)
