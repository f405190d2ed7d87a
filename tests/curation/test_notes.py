import pytest

import sqlrecall
from sqlrecall.errors import InputError, LimitError
from sqlrecall.recall.note_index import MOST_CHARACTERS
from sqlrecall.types import Note

WORTH = "What is our stock worth?"


def connect(database, **settings):
    return sqlrecall.connect(database, **{"library": ":memory:", "model": "none"} | settings)


@pytest.fixture
def shop(store):
    with connect(store) as assistant:
        yield assistant


def recalled(assistant, question):
    return assistant.knowledge.notes_for(assistant.parser.parse(question))


def flagged(assistant):
    return [example.question for example in assistant.examples if example.flag]


@pytest.mark.parametrize(
    ("question", "subjects"),
    [
        ("What were the Revenues in 2024?", ["revenue, turnover"]),
        ("Turnover by country", ["revenue, turnover"]),
        ("Show the turnovr", ["revenue, turnover"]),
        ("Which customers are active?", ["active customer"]),
        ("How many customers are there?", []),
        ("What is the ARPU?", ["ARPU", "active customer", "revenue, turnover"]),
        ("上个月大客户有多少？", ["大客户"]),
        ("最大的客户是谁？", []),
    ],
)
def test_a_term_is_recalled_with_a_question_that_uses_it(shop, question, subjects):
    shop.notes.add("term", "revenue, turnover", "SUM(quantity * price)")
    shop.notes.add("term", "active customer", "one with a purchase this year")
    shop.notes.add("term", "ARPU", "revenue for each active customer")
    shop.notes.add("term", "大客户", "购买超过十次的客户")
    assert [note.subject for note in recalled(shop, question)] == subjects


def test_rules_are_always_recalled_and_documentation_by_its_passage(shop):
    rule = shop.notes.add("rule", "", "Leave out test accounts.")
    pages = [f"Warehouse {n} is painted every spring by its own crew. " * 3 for n in range(200)]
    pages[120] = "The fiscal year starts on the first of April, and is named for when it ends."
    shop.notes.add("documentation", "Handbook", "\n\n".join(pages))
    shop.notes.add("documentation", "", "退货不计入销量。")
    assert recalled(shop, "How many products are there?") == [rule]
    assert [n.text for n in recalled(shop, "Purchases this fiscal year")][1:] == [pages[120]]
    assert recalled(shop, "各商品的销量")[1].text == "退货不计入销量。"
    assert 0 < sum(len(n.text) for n in recalled(shop, "Which warehouse?")[1:]) <= MOST_CHARACTERS


def test_a_description_becomes_a_comment_and_replaces_the_last(shop):
    first = shop.notes.add("description", "PRODUCT.Price", "in euros")
    second = shop.notes.add("description", "product.price", "in dollars")
    assert (first.id, first.subject) == (second.id, "product.price")
    assert shop.knowledge.catalog().table("product").column("price").comment == "in dollars"
    assert shop.knowledge.catalog() is shop.knowledge.catalog()


def test_a_description_too_long_for_the_schema_is_recalled(shop):
    note = shop.notes.add("description", "product.category", "Filler. " * 30 + "K is Kitchen.")
    assert recalled(shop, "Products by category") == [note]


@pytest.mark.parametrize(
    ("note", "error", "message"),
    [
        (("glossary", "a", "b"), InputError, "kind must be one of"),
        (("term", " ? ", "b"), InputError, "needs the word"),
        (("term", "a", " "), InputError, "has no text"),
        (("term", "a", None), InputError, "must be text"),
        (("term", "a", "b" * 2001), LimitError, "limit is 2,000"),
        (("description", "product.prise", "b"), InputError, "mean 'product.price'"),
        (("description", "price", "b"), InputError, "mean 'product.price'"),
        (("join", "purchase", "customer"), InputError, "table.column on each side"),
        (("join", "purchase.id", "purchase.id"), InputError, "table.column on each side"),
    ],
)
def test_a_faulty_note_is_refused(shop, note, error, message):
    with pytest.raises(error, match=message):
        shop.notes.add(*note)
    assert shop.notes.list() == []


def test_a_word_has_one_definition(shop):
    shop.notes.add("term", "revenue, turnover", "SUM(price)")
    with pytest.raises(InputError, match="already defined, under 'revenue, turnover'"):
        shop.notes.add("term", "Revenue", "SUM(quantity)")


def test_rules_are_bounded_in_all(shop):
    for letter in "ab":
        shop.notes.add("rule", "", letter * 2000)
    with pytest.raises(LimitError, match="every prompt"):
        shop.notes.add("rule", "", "one more")


@pytest.fixture
def defined(shop):
    shop.notes.add("term", "stock worth", "SUM(price * 2)")
    shop.examples.add(WORTH, "SELECT SUM(price * 2) FROM product")
    shop.examples.add("Value the shelves", "SELECT sum(p.Price*2) FROM product p")
    shop.examples.add("How many customers are there?", "SELECT COUNT(*) FROM customer")
    return shop


def test_a_changed_definition_stops_reuse_until_the_example_is_confirmed(defined):
    defined.notes.add("term", "Stock worth", "SUM(price * 2)")
    assert defined.ask(WORTH).origin == "reused"
    defined.notes.add("term", "stock worth", "SUM(price * 3)")
    assert flagged(defined) == [WORTH, "Value the shelves"]
    assert defined.ask(WORTH).origin == "declined"
    defined.examples.confirm(defined.examples.list("worth")[0].id)
    assert defined.ask(WORTH).origin == "reused"
    assert len(defined.notes.list()) == 1


def test_a_removed_definition_flags_too(defined):
    note = defined.notes.list()[0]
    assert defined.notes.remove(note.id) == note
    assert flagged(defined) == [WORTH, "Value the shelves"]
    with pytest.raises(InputError, match="no note"):
        defined.notes.remove(note.id)


def test_a_term_that_defines_another_flags_that_ones_examples(shop):
    shop.notes.add("term", "premium", "a price above 40")
    shop.notes.add("term", "flagship", "a premium product")
    shop.examples.add("List the flagships", "SELECT title FROM product WHERE price > 40")
    shop.notes.add("term", "premium", "a price above 50")
    assert flagged(shop) == ["List the flagships"]


def test_a_new_term_flags_only_an_example_that_disagrees(shop):
    shop.examples.add("Total units", "SELECT SUM(quantity) FROM purchase")
    shop.examples.add("Units in all", "SELECT COUNT(*) FROM purchase")
    shop.notes.add("term", "units", "SUM(quantity)")
    assert flagged(shop) == ["Units in all"]


def test_a_changed_description_flags_the_examples_that_read_its_column(defined):
    defined.notes.add("description", "product.price", "in euros")
    assert flagged(defined) == []
    defined.notes.add("description", "product.price", "in cents")
    assert flagged(defined) == [WORTH, "Value the shelves"]


def test_a_proposal_is_not_used_and_replaces_nothing_until_confirmed(defined):
    proposal = Note("term", "stock worth", "SUM(price)", "store", "proposed")
    proposal = defined.library.put_notes([proposal])[0]
    assert [note.text for note in recalled(defined, WORTH)] == ["SUM(price * 2)"]
    defined.notes.confirm(proposal.id)
    assert [note.text for note in defined.notes.list()] == ["SUM(price)"]
    assert WORTH in flagged(defined)


def test_notes_that_name_what_is_excluded_reach_no_prompt(store):
    with connect(store, library="shared.sqlrecall") as shop:
        shop.notes.add("rule", "", 'Skip rows where "EMAIL" ends in example.com')
        shop.notes.add("rule", "", "Purchases are final.")
        shop.notes.add("term", "reachable", "customer.email IS NOT NULL")
        shop.notes.add("description", "customer", "joined to purchase by id")
        kept = shop.notes.add("rule", "", "Leave out product.id 0.")
    with connect(store, library="shared.sqlrecall", exclude="customer.email,purchase") as shop:
        assert recalled(shop, "Which customers are reachable?") == [kept]
        assert shop.knowledge.catalog().table("customer").comment == ""
