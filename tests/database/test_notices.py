import pytest
import sqlglot

from sqlrecall.database.notices import Notice, warnings_for

NOTICES = [
    Notice(None, None, "sheet"),
    Notice("item", None, "rows"),
    Notice("item", "Price", "cell"),
]


@pytest.mark.parametrize(
    ("sql", "warnings"),
    [
        ("SELECT price FROM other", ()),
        ("SELECT COUNT(*) AS price FROM item", ("rows",)),
        ("SELECT o.price, o.*, i.name FROM item i JOIN other o ON o.id = i.id", ("rows",)),
        ("SELECT MAX(PRICE) FROM main.Item", ("rows", "cell")),
        ("SELECT name FROM item i WHERE i.price > 1", ("rows", "cell")),
        ("FROM item", ("rows", "cell")),
        ("SELECT i.* FROM item i", ("rows", "cell")),
        ("SELECT i FROM item i", ("rows", "cell")),
        ("SELECT MAX(COLUMNS('p.*')) FROM item", ("rows", "cell")),
        ("SELECT #2 FROM item", ("rows", "cell")),
        ("SELECT b FROM item AS i(a, b)", ("rows", "cell")),
        ("SELECT 1 FROM item JOIN other USING (price)", ("rows", "cell")),
        ("SELECT 1 FROM item NATURAL JOIN other", ("rows", "cell")),
        ("WITH c AS (SELECT price AS p FROM item) SELECT c.p FROM c", ("rows", "cell")),
    ],
)
def test_a_query_is_warned_of_what_it_reads(sql, warnings):
    assert warnings_for(sqlglot.parse_one(sql, "duckdb"), NOTICES) == warnings
