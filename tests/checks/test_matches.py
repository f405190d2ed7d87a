import pytest

import sqlrecall
from sqlrecall.checks.matches import matches_of
from sqlrecall.sql.query import Query

SCRIPT = """
CREATE TABLE region (code TEXT PRIMARY KEY);
CREATE TABLE sale (id INT, state TEXT, country TEXT, zone TEXT REFERENCES region (code),
    billing_city TEXT, shipping_city TEXT);
INSERT INTO region VALUES ('Patagonia');
INSERT INTO sale VALUES (1, 'Georgia', 'Chile', 'Patagonia', 'Lima', 'Quito'),
    (2, 'Ohio', 'Georgia', 'Patagonia', 'Oslo', 'Rome');
"""


@pytest.mark.parametrize(
    ("question", "clause", "expected"),
    [
        ("Sales in georgia", "WHERE state = 'Georgia'", [("georgia", "state", ["country"])]),
        ("Sales in georgia", "WHERE country LIKE '%Georgia%'", [("georgia", "country", ["state"])]),
        ("Sales in the state Georgia", "WHERE state = 'Georgia'", [("Georgia", "state", [])]),
        ("Sales in Georgia", "WHERE id = 1", []),
        ("Sales in Patagonia", "WHERE zone = 'Patagonia'", [("Patagonia", "zone", [])]),
        ("Sales by city", "GROUP BY billing_city", [("city", "billing_city", ["shipping_city"])]),
        ("Sales by billing city", "GROUP BY billing_city", []),
        ("Sales by city", "GROUP BY billing_city, shipping_city", []),
    ],
)
def test_what_was_taken_and_what_fits_as_well(make_database, question, clause, expected):
    with sqlrecall.connect(make_database(SCRIPT), library=":memory:", model="none") as shop:
        tree = shop.database.check(f"SELECT COUNT(*) FROM sale {clause}")
        matches = matches_of(shop.parser.parse(question), Query(tree, shop.database.catalog))
    assert [(m.words, m.taken.column, [o.column for o in m.others]) for m in matches] == expected
