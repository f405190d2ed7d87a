import pytest

import sqlrecall
from sqlrecall.sql.catalog import ForeignKey

SCRIPT = """
CREATE TABLE customers (id INT, name TEXT);
CREATE TABLE depot (code TEXT PRIMARY KEY, city TEXT);
CREATE TABLE coupon (id INT PRIMARY KEY);
CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, origin TEXT, coupon_id INT, units INT);
CREATE TABLE stock (site TEXT, item INT, PRIMARY KEY (site, item));
INSERT INTO customers VALUES (1, 'Ana'), (2, 'Bo'), (3, 'Cy');
INSERT INTO depot VALUES ('AMS', 'a'), ('BER', 'b'), ('CPH', 'c'), ('DUB', 'd');
INSERT INTO coupon VALUES (1), (2);
INSERT INTO orders VALUES (1, 1, 'AMS', 70, 1), (2, 1, 'BER', 80, 2), (3, 2, 'CPH', 90, 3),
    (4, 3, 'DUB', 70, 1);
"""
BUYER = ForeignKey("orders", ("customer_id",), "customers", ("id",))
JOINED = "SELECT name FROM customers c JOIN orders o ON c.id = o.customer_id"


@pytest.fixture
def shop(make_database):
    with sqlrecall.connect(make_database(SCRIPT), library=":memory:", model="none") as assistant:
        yield assistant


def test_a_join_is_learned_from_a_confirmed_example_only(shop):
    example = shop.examples.add("Who ordered?", JOINED, source="proposed")
    assert shop.knowledge.graph().keys == ()
    shop.examples.confirm(example.id)
    graph = shop.knowledge.graph()
    assert graph.keys == (BUYER,)
    shop.examples.add("Who has orders?", JOINED)
    assert shop.knowledge.graph() is graph


def test_a_join_on_two_columns_is_one_key(shop):
    sql = "SELECT 1 FROM stock s JOIN orders o ON s.site = o.origin AND s.item = o.units"
    shop.examples.add("What is in stock?", sql)
    assert shop.knowledge.graph().keys == (
        ForeignKey("orders", ("origin", "units"), "stock", ("site", "item")),
    )


def test_a_declared_join_points_at_the_parent_whichever_way_it_is_given(shop):
    note = shop.notes.add("join", "Customers.ID", "orders.customer_id")
    assert shop.knowledge.graph().keys == (BUYER,)
    shop.notes.remove(note.id)
    assert shop.knowledge.graph().keys == ()


def test_joins_are_proposed_from_names_and_values_and_wait_for_review(shop):
    proposed = shop.notes.propose_joins()
    # The coupons' ids fit by name but not by value, and units by value but not by name.
    assert [(note.subject, note.text) for note in proposed] == [
        ("orders.customer_id", "customers.id"),
        ("orders.origin", "depot.code"),
    ]
    assert shop.knowledge.graph().keys == ()
    shop.notes.confirm(proposed[0].id)
    assert shop.knowledge.graph().keys == (BUYER,)
    assert shop.notes.propose_joins() == proposed[1:]
    assert len(shop.notes.list("join")) == 2


def test_a_removed_join_is_not_proposed_again_but_can_be_added(shop):
    buyer, depot = shop.notes.propose_joins()
    shop.notes.remove(depot.id)
    shop.notes.remove(shop.notes.confirm(buyer.id).id)
    assert (shop.notes.propose_joins(), shop.notes.list(), shop.examples.export()) == ([], [], "")
    added = shop.notes.add("join", buyer.subject, buyer.text)
    assert (shop.notes.list(), shop.knowledge.graph().keys) == ([added], (BUYER,))
