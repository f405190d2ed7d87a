import pytest

import sqlrecall
from sqlrecall.generation.filling.drafts import fill_skeleton
from sqlrecall.generation.judging.doubts import find_doubts
from sqlrecall.generation.judging.reading import Reading
from sqlrecall.generation.judging.roles import Roles
from tests.generation.test_repair import context_of

JOINED = "FROM customer JOIN purchase ON customer.id = purchase.customer_id"
FILLED = [
    (
        "Quantity of purchases in 2024",
        "SELECT _ FROM _ WHERE _ < _",
        "SELECT quantity FROM purchase WHERE bought_on = 2024",
    ),
    (
        "The three cheapest products",
        "SELECT _ FROM _ ORDER BY _ DESC LIMIT _",
        "SELECT title FROM product ORDER BY price LIMIT 3",
    ),
    (
        "List the email and city of customers in brazil",
        "SELECT _, _ FROM _",
        "SELECT email, city FROM customer WHERE country = 'Brazil'",
    ),
    (
        "北京市有多少 customers",
        "SELECT COUNT(*) FROM _ WHERE _ = _",
        "SELECT COUNT(*) FROM customer WHERE city = '北京市'",
    ),
    (
        "Products with a price of at least 20",
        "SELECT _ FROM _ WHERE _ < _",
        "SELECT title FROM product WHERE price >= 20",
    ),
    (
        "Products with a price above the average",
        "SELECT _ FROM _ WHERE _ > (SELECT AVG(_) FROM _)",
        "SELECT title FROM product WHERE price > (SELECT AVG(price) FROM product)",
    ),
    (
        "Customers with no purchases",
        "SELECT _ FROM _ WHERE NOT _ IN (SELECT _ FROM _)",
        "SELECT name FROM customer WHERE NOT id IN (SELECT customer_id FROM purchase)",
    ),
    (
        "Which customers have more than two purchases?",
        "SELECT _ FROM _ JOIN _ GROUP BY _ HAVING COUNT(*) > _",
        f"SELECT customer.name {JOINED} GROUP BY customer.id, customer.name HAVING COUNT(*) > 2",
    ),
]
DOUBTED = [
    ("Emails of customers in Brazil", "SELECT email FROM customer WHERE country = 'Brazil'", []),
    ("Emails of customers in Brazil", "SELECT email FROM customer", ["unused value"]),
    ("Count purchases last month", "SELECT COUNT(*) FROM purchase", ["unused value"]),
    ("Emails of customers", "SELECT city FROM customer", ["unused column", "unasked column"]),
    ("Emails of customers", "SELECT email, email FROM customer", ["repeated column"]),
    ("Emails of customers", f"SELECT email {JOINED}", ["idle table"]),
    ("Emails of customers", "SELECT email FROM customer LIMIT 1", ["unasked limit"]),
    (
        "Emails of customers",
        "SELECT email FROM customer LIMIT 9",
        ["invented value", "unasked limit"],
    ),
    (
        "Count customers",
        "SELECT COUNT(*) FROM customer WHERE id > 9",
        ["invented value", "unasked column"],
    ),
    ("Which product has the top price?", "SELECT MAX(price) FROM product", ["unasked total"]),
    ("List customers", "SELECT COUNT(*) FROM customer", ["unasked count", "unasked total"]),
    (
        "Count customers by city",
        "SELECT COUNT(DISTINCT city) FROM customer",
        ["missing group", "unasked column"],
    ),
    (
        "Count customers with a missing city",
        "SELECT COUNT(*) FROM customer WHERE city IS NULL",
        ["unasked column"],
    ),
    ("Which customers have an email?", "SELECT email FROM customer", ["unnamed rows"]),
    (
        "Count purchases per year",
        "SELECT STRFTIME('%Y', bought_on), COUNT(*) FROM purchase GROUP BY 1",
        [],
    ),
    (
        "The cheapest product",
        "SELECT title FROM product GROUP BY title ORDER BY COUNT(*) LIMIT 1",
        ["unasked count", "unasked column"],
    ),
    ("Count prices under 9", "SELECT COUNT(*) FROM product WHERE price > 9", ["wrong comparison"]),
    (
        "Emails of customers not in Brazil",
        "SELECT email FROM customer WHERE country = 'Brazil'",
        ["wrong negation"],
    ),
    (
        "Title with the lowest price",
        "SELECT title FROM product ORDER BY price DESC LIMIT 1",
        ["wrong direction"],
    ),
    (
        "Total price of products in purchases",
        "SELECT SUM(price) FROM product JOIN purchase ON product.id = product_id",
        ["multiplied sum"],
    ),
]


@pytest.fixture
def shop(store):
    with sqlrecall.connect(store, model="none") as assistant:
        yield assistant


@pytest.mark.parametrize(("question", "skeleton", "wanted"), FILLED)
def test_the_least_doubtful_filling_of_a_skeleton(shop, question, skeleton, wanted):
    roles = Roles(context_of(shop, question))

    def penalty(tree):
        return sum(doubt.penalty for doubt in find_doubts(Reading(tree, roles, "")))

    assert min(fill_skeleton(skeleton, roles), key=penalty).sql("sqlite") == wanted


@pytest.mark.parametrize(
    "skeleton", ["SELECT COUNT(*) FROM _", "SELECT RANK() OVER (ORDER BY _) FROM _", "not sql ("]
)
def test_a_skeleton_that_cannot_hold_the_question_is_not_filled(shop, skeleton):
    assert not list(fill_skeleton(skeleton, Roles(context_of(shop, "Products with price over 20"))))


@pytest.mark.parametrize(("question", "sql", "kinds"), DOUBTED)
def test_doubts(shop, question, sql, kinds):
    reading = Reading(shop.database.check(sql), Roles(context_of(shop, question)), "")
    assert [doubt.kind for doubt in find_doubts(reading)] == kinds
