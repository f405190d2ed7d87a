from itertools import islice

import pytest
import sqlglot
from sqlglot import exp

import sqlrecall
from sqlrecall.errors import InputError
from sqlrecall.question.words import has_chinese
from sqlrecall.recall.synthetic import synthesize
from sqlrecall.sql.catalog import Catalog, Column, Table
from sqlrecall.sql.joins import JoinGraph
from tests.conftest import STORE
from tests.servers import administer, postgres_url  # noqa: F401

AWKWARD = """
CREATE TABLE "order" (id INT PRIMARY KEY, "group" TEXT, "Unit {Price}" REAL, name TEXT, tax REAL);
INSERT INTO "order" VALUES (1, 'O''Neil {x}', 2.5, 'A b', NULL), (2, '50%', 4, 'C d', 1);
"""


def connect(database, **settings):
    return sqlrecall.connect(database, library=":memory:", model="none", **settings)


def generated(database, **settings):
    with connect(database, **settings) as assistant:
        report = assistant.examples.generate()
    assert report.rejected == []
    assert {example.source for example in report.added} == {"generated"}
    return {example.question: example.sql for example in report.added}


def test_questions_have_the_right_answers(store):
    examples = generated(store)
    with connect(store) as shop:
        for question, rows in {
            "How many customers are there?": [(5,)],
            "What is the most common country of customers?": [("Brazil",)],
            "Which product has the largest price?": [("Desk Lamp",)],
            "How many customers do not have any purchases?": [(2,)],
            "What is the total quantity of all purchases?": [(8,)],
        }.items():
            assert shop.run(examples[question]).rows == rows
    assert generated(store) == examples


def test_no_id_is_summed_and_nothing_private_or_excluded_is_written(store):
    sql = list(generated(store, exclude="customer.city").values())
    sums = [node for each in sql for node in sqlglot.parse_one(each).find_all(exp.Sum, exp.Avg)]
    assert {node.this.name for node in sums} == {"price", "quantity"}
    assert not any(word in each for each in sql for word in ("example.com", "city", "Recife"))


def test_a_few_examples_cover_every_table_and_key(store):
    with connect(store) as shop:
        added = shop.examples.generate(14).added
    assert len(added) == 14
    assert len({table for example in added for table in example.outline.tables}) == 3
    assert len({join for example in added for join in example.outline.joins}) == 2


def test_confirmed_examples_stay_and_generated_ones_are_not_reused(store):
    with connect(store) as shop:
        own = shop.examples.add("How many customers are there?", "SELECT COUNT(id) FROM customer")
        added = shop.examples.generate().added
        assert shop.examples.get(own.id) == own
        assert shop.ask(added[-1].question).origin == "declined"
        shop.examples.generate()
        assert len(shop.examples) == len(added) + 1
        with pytest.raises(InputError, match="1 or more"):
            shop.examples.generate(0)


def test_awkward_names_and_values_are_quoted_and_nulls_are_not_ranked(make_database):
    sql = generated(make_database(AWKWARD)).values()
    assert any("'O''Neil {x}'" in each for each in sql)
    assert any('ORDER BY "Unit {Price}"' in each for each in sql)
    assert not any("ORDER BY tax" in each for each in sql)


def test_chinese_names_get_chinese_questions(make_database):
    examples = generated(make_database("CREATE TABLE 商品 (商品id INT, 名称 TEXT, 价格 REAL)"))
    assert examples["商品的平均价格是多少？"] == "SELECT AVG(价格) FROM 商品"
    assert all(map(has_chinese, examples))


def test_on_postgresql(postgres_url):  # noqa: F811
    administer(postgres_url, STORE + AWKWARD)
    assert len(generated(postgres_url)) > 150


def test_an_engine_without_limit_gets_its_own_form():
    table = Table("item", (Column("name", "text", "text"), Column("price", "int", "number")))
    pairs = synthesize(Catalog("tsql", (table,)), JoinGraph(()), {})
    sql = [each for _, each in islice(pairs, 30)]
    assert "SELECT TOP 1 name FROM item ORDER BY price DESC" in sql
    assert not any("LIMIT" in each for each in sql)
