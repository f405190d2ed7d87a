import pytest

import sqlrecall
from sqlrecall.database.results import to_json


def test_an_example_of_a_column_excluded_since_is_not_recalled_or_traced(store):
    names = "SELECT name FROM customer"
    with sqlrecall.connect(store, model="none") as shop:
        shop.examples.add("Who has ana@example.com?", f"{names} WHERE email = 'ana@example.com'")
        shop.examples.add("Who are our customers?", names)
    with sqlrecall.connect(store, model=lambda _: names, exclude="customer.email") as shop:
        assert [found.sql for found in shop.recall("Who has an address?")] == [names]
        answer = shop.ask("Which customer has an address?")
    assert answer.origin == "generated"
    assert "example.com" not in to_json(answer)


@pytest.mark.parametrize("wrong", [{"after": 5}, {"on_step": "print"}, {"cancel": True}])
def test_an_argument_of_the_wrong_type_is_our_error(store, wrong):
    with sqlrecall.connect(store, model="none") as shop, pytest.raises(sqlrecall.Error):
        shop.ask("How many customers are there?", **wrong)
