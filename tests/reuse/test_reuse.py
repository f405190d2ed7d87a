import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlglot import exp

import sqlrecall
from sqlrecall.types import Target

FIXTURES = Path(__file__).parent / "fixtures"
# The base loader leaves dates and numbers as the text that they are in SQL.
BLOCKS = yaml.load((FIXTURES / "reuse.yaml").read_text(encoding="utf-8"), yaml.BaseLoader)
IN_BRAZIL = "How many customers are in Brazil?"
IN_CANADA = "How many customers are in Canada?"
COUNT = "SELECT COUNT(*) FROM customer WHERE country = 'Brazil'"


@pytest.fixture
def path(make_database):
    return make_database(f"BEGIN; {(FIXTURES / 'reuse.sql').read_text(encoding='utf-8')} COMMIT;")


@pytest.fixture
def shop(path):
    with sqlrecall.connect(path, library=":memory:", model="none") as assistant:
        yield assistant


def swapped(sql, changes):
    if isinstance(changes, str):
        return changes
    return re.sub("|".join(map(re.escape, changes)) or "$^", lambda m: changes[m[0]], sql)


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: next(iter(block["examples"])))
def test_reuses_rightly_or_not_at_all(shop, block):
    for question, sql in block["examples"].items():
        shop.examples.add(question, sql)
    first = next(iter(block["examples"].values()))

    def tidy(sql):
        return sql and shop.database.parse(sql).sql("sqlite")

    expected = {
        question: None if changes == "null" else tidy(swapped(first, changes))
        for question, changes in block["asks"].items()
    }
    assert {question: tidy(shop.draft(question).sql) for question in expected} == expected


def test_shows_the_example_and_what_was_bound(shop):
    example = shop.examples.add(
        "Who is in Paris?", "SELECT name FROM customer WHERE city = 'Paris'"
    )
    answer = shop.ask("who is in dublin")
    assert (answer.origin, answer.example, answer.rows) == ("reused", example, [("Sean O'Brien",)])
    [match] = answer.matches
    assert match.taken == Target("customer", "city", "Dublin")
    assert match.others == (Target("customer", "state", "Dublin"),)
    [step] = [step for step in answer.trace if step.name == "reuse"]
    assert step.details["bindings"] == [{"from": "Paris", "to": "dublin"}]


@pytest.mark.parametrize(
    "change",
    [{"source": "generated"}, {"source": "proposed"}, {"flag": "odd"}, {"database": "another"}],
)
def test_only_confirmed_examples_of_this_database(shop, change):
    example = shop.examples.add(IN_BRAZIL, COUNT)
    shop.examples.remove(example.id)
    shop.library.put([replace(example, **change)])
    assert [shop.draft(q).origin for q in (IN_BRAZIL, IN_CANADA)] == ["declined", "declined"]


@pytest.mark.parametrize("sql", [COUNT, COUNT.replace("country", '"country"')])
def test_not_once_the_schema_has_outgrown_it(shop, path, sql):
    shop.examples.add(IN_BRAZIL, sql)
    assert shop.draft(IN_BRAZIL).origin == "reused"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("ALTER TABLE customer RENAME country TO nation")
    assert [shop.draft(q).origin for q in (IN_BRAZIL, IN_CANADA)] == ["declined", "declined"]


def test_follows_the_library(shop):
    assert shop.draft(IN_CANADA).sql is None
    example = shop.examples.add(IN_BRAZIL, COUNT)
    assert shop.ask(IN_CANADA).rows == [(1,)]
    shop.examples.edit(example.id, IN_BRAZIL, COUNT.replace("COUNT(*)", "COUNT(*) + 10"))
    assert shop.ask(IN_CANADA).rows == [(11,)]
    shop.examples.remove(shop.examples.list()[0].id)
    assert shop.draft(IN_CANADA).sql is None


def test_threads_keep_their_own_values(shop):
    shop.examples.add("Invoices over 7", "SELECT id FROM invoice WHERE total > 7")
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda n: shop.to_sql(f"Invoices over {n}"), range(100)))
    assert found == [f"SELECT id FROM invoice WHERE total > {n}" for n in range(100)]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ab1 '\"%_\\;-()中", min_size=1, max_size=12))
def test_quoted_text_stays_one_literal(shop, text):
    shop.examples.add("Titles with “love”", "SELECT id FROM track WHERE title LIKE '%love%'")
    if sql := shop.draft(f"Titles with “{text}”").sql:
        literals = [literal.name for literal in shop.database.parse(sql).find_all(exp.Literal)]
        assert literals == [re.sub(" +", " ", f"%{text}%")]
        assert not {"%", "_"} & set(text)


def test_shared_cases(shared):
    chinook = shared / "data" / "chinook" / "chinook.sqlite"
    for line in (shared / "cases" / "reuse.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        with sqlrecall.connect(chinook, library=":memory:", model="none") as music:
            music.examples.add(**case["example"])
            answer = music.ask(case["question"])
            if case["must_reuse"] or answer.origin == "reused":
                assert answer.rows == music.run(case["sql"]).rows, case["question"]


def test_all_but_the_values_stays_as_it_was_written(shop):
    sql = "select cast(count(*) as numeric) / max(id) from customer where country='Brazil'"
    shop.examples.add(IN_BRAZIL, sql)
    answer = shop.ask(IN_CANADA)
    # As NUMERIC the count stays an integer, and so 1 / 2 is 0.
    assert (answer.sql, answer.rows) == (sql.replace("Brazil", "Canada"), [(0,)])


def test_a_comment_on_the_old_value_is_dropped(shop):
    shop.examples.add(IN_BRAZIL, f"-- Brazil only\n{COUNT}; -- not Chile")
    assert shop.ask(IN_CANADA).sql == COUNT.replace("Brazil", "Canada")
