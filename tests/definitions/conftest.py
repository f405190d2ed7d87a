import pytest

import sqlrecall

SHOP = """
CREATE TABLE customers (
    id INTEGER PRIMARY KEY, name TEXT, tier TEXT, is_test BOOLEAN, joined_on TEXT
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers (id), status INTEGER,
    cents INTEGER, placed_at TEXT, deleted_at TEXT
);
CREATE TABLE refunds (order_id INTEGER REFERENCES orders (id), cents INTEGER, paid_at TEXT);
INSERT INTO customers VALUES
    (1, 'Ana', 'ENT', 0, '2024-01-01'), (2, 'Bo', 'SMB', 0, '2024-02-01'),
    (3, 'Tester', 'ENT', 1, '2024-02-01'), (4, 'Cy', NULL, 0, '2024-03-01');
INSERT INTO orders VALUES
    (1, 1, 30, 1050, '2024-03-01', NULL), (2, 1, 90, 200, '2024-03-02', NULL),
    (3, 2, 30, 400, '2024-04-01', '2024-04-02'), (4, 3, 30, 9900, '2024-04-01', NULL),
    (5, NULL, 20, 70, '2024-05-01', NULL);
INSERT INTO refunds VALUES (1, 50, '2024-04-01');
"""


@pytest.fixture
def shop_path(make_database):
    return make_database(SHOP, "shop")


@pytest.fixture
def shop(shop_path):
    with sqlrecall.connect(shop_path, library="shop.sqlrecall", model="none") as opened:
        yield opened
