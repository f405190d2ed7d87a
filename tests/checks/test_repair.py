from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlglot import exp

import sqlrecall
from sqlrecall.checks.review import review
from sqlrecall.errors import QueryError
from tests.database.conftest import make_site
from tests.servers import administer, postgres_url  # noqa: F401

BLOCKS = (Path(__file__).parent / "fixtures" / "repairs.sql").read_text("utf-8").split("\n\n")
CASES = [[line.strip("#; ") for line in block.splitlines()] for block in BLOCKS]
COLUMNS = st.sampled_from(["name", "title", "price", "quantity", "id", "citys", "product.id"])


def context_of(assistant, question="Who bought a Kettle in Toronto?"):
    return assistant.context_for(assistant.parser.parse(question))


@pytest.fixture
def context(store):
    with sqlrecall.connect(store, model="none") as assistant:
        yield context_of(assistant)


@pytest.mark.parametrize(("kind", "written", "wanted"), CASES, ids=[case[0] for case in CASES])
def test_repairs(context, kind, written, wanted):
    if wanted == "fails":
        with pytest.raises(QueryError):
            review(written, context)
    else:
        sql, _, notes, _ = review(written, context)
        assert sql == wanted
        assert bool(notes) == (written != wanted)


def test_all_is_rewritten_to_the_same_meaning(context):
    sql = "SELECT title FROM product WHERE price > ALL (SELECT price FROM product WHERE id < {})"
    rows = [context.database.run(review(sql.format(n), context).sql).rows for n in (3, 0)]
    assert rows == [[("Desk Lamp",)], [("Kettle",), ("Teapot",), ("Desk Lamp",)]]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    COLUMNS, st.sampled_from(["customer", "purchases", "product"]), st.lists(COLUMNS, max_size=3)
)
def test_a_repair_keeps_every_condition_and_never_inflates_a_count(context, shown, table, tested):
    where = "".join(f" AND {column} <> {900 + n}" for n, column in enumerate(tested))
    try:
        sql = review(f"SELECT COUNT(*), MAX({shown}) FROM {table} WHERE 1 = 1{where}", context).sql
    except QueryError:
        return
    assert len(list(context.database.check(sql).find_all(exp.NEQ))) == len(tested)
    total = context.database.run(f"SELECT COUNT(*) FROM {table.removesuffix('s')}").rows[0][0]
    assert context.database.run(sql).rows[0][0] <= total


@pytest.mark.parametrize(
    "written",
    [
        "SELECT TotalDue FROM Invoice WHERE Payer = 'Ana'",
        'SELECT i.totaldue FROM invoice i WHERE i.payer = "Ana"',
        "SELECT IFNULL(`TotalDue`, 0) FROM `Invoice` LIMIT 0, 1",
        "SELECT TotalDue FROM Invoice WHERE strftime('%Y', Due) = '2024'",
        "SELECT TotalDue FROM Invoice WHERE YEAR(Due) = 2024",
        "SELECT ROUND(AVG(TotalDue), 2) FROM Invoice WHERE Payer = 'ana'",
    ],
)
def test_slips_on_postgresql(postgres_url, written):  # noqa: F811
    administer(
        postgres_url,
        """CREATE TABLE "Invoice" ("Payer" text, "TotalDue" float, "Due" date);
        INSERT INTO "Invoice" VALUES ('Ana', 7, '2024-05-01'), ('Bo', 9, '2023-05-01')""",
    )
    with sqlrecall.connect(postgres_url, model="none") as assistant:
        sql, _, notes, _ = review(written, context_of(assistant))
        assert assistant.run(sql).rows == [(7,)]
        assert notes


def test_a_malformed_call_fails_as_a_query_and_not_as_a_crash(postgres_url, store):  # noqa: F811
    administer(postgres_url, "CREATE TABLE purchase (bought_on date, quantity int)")
    names = "DATEADD DATEDIFF DATE_ADD DATE_FORMAT STRFTIME TO_CHAR YEAR IFF LEFT CONVERT FORMAT"
    arguments = ["", "day", "day, bought_on", "'x', 1, bought_on", "day, DATEDIFF(day, 0), 0"]
    for database in (postgres_url, store):
        with sqlrecall.connect(database, model="none") as assistant:
            context = context_of(assistant)
            for name, listed in product(names.split(), arguments):
                with suppress(QueryError):
                    sql = review(f"SELECT {name}({listed}) FROM purchases", context).sql
                    assert "purchases" not in sql


@pytest.mark.parametrize(
    ("question", "sql", "value"),
    [
        ("Ratio of purchases to customers", "COUNT(*) / (SELECT COUNT(*) FROM customer)", 0.8),
        (
            "Percentage of big purchases",
            "100 * SUM(CASE WHEN quantity > 3 THEN 1 END) / SUM(quantity)",
            12.5,
        ),
        ("Purchases per customer", "COUNT(*) / (SELECT COUNT(*) FROM customer)", 0.8),
        ("What share is big?", "SUM(quantity > 3) / COUNT(*)", 0.25),
        ("How many dozens were sold?", "SUM(quantity) / 16", 0.5),
        ("Half of all that was sold", "SUM(quantity) * (1 / 2)", 4),
        ("Days in a quarter", "MAX(365 / 4)", 91),
        ("The band of the largest", "MAX(quantity) / 3 * 3", 3),
        ("Whole purchases a customer", "COUNT(*) / (SELECT COUNT(*) FROM customer)", 0),
    ],
)
def test_a_ratio_keeps_its_fraction(store, question, sql, value):
    with sqlrecall.connect(store, model="none") as shop:
        mended = review(f"SELECT {sql} FROM purchase", context_of(shop, question)).sql
        assert shop.run(mended).rows == [(value,)]


def test_clauses_out_of_order_are_not_called_a_translation(context):
    sql = "SELECT name FROM customer WHERE quantity > 3 JOIN purchase ON customer.id = customer_id"
    mended = review(sql, context)
    assert context.database.run(mended.sql).rows == [("Chloe Roy",)]
    assert [finding.key for finding in mended.repairs] == ["repairs.own_syntax"]


def test_a_table_named_like_a_function_is_still_the_table(tmp_path):
    with make_site("postgres", tmp_path) as site:
        site.change('CREATE TABLE "user" (id INT); INSERT INTO "user" VALUES (1), (2), (3);')
        options = {"library": ":memory:", "model": lambda _: "SELECT COUNT(*) FROM user"}
        with sqlrecall.connect(site.target, **options) as users:
            assert users.ask("How many users are there?").rows == [(3,)]
