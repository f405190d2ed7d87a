from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sqlrecall
from sqlrecall.question.follow_ups import complete_follow_up
from sqlrecall.types import Trace

FIXTURE = Path(__file__).parent / "fixtures" / "follow_ups.yaml"
CASES = yaml.safe_load(FIXTURE.read_text(encoding="utf-8"))
PIECES = (
    "what about|only|and|in|not|by|month|top|5|2024|Canada|Recife|instead|那|呢|按|,|?|the|them"
)


@pytest.fixture
def shop(store):
    with sqlrecall.connect(store, library=":memory:", model="none") as assistant:
        yield assistant


@pytest.mark.parametrize("earlier", CASES)
def test_gives_the_full_question(shop, earlier):
    found = {q: complete_follow_up(q, earlier, shop.parser, Trace()) for q in CASES[earlier]}
    assert found == {question: full or question for question, full in CASES[earlier].items()}


def test_a_chain_keeps_what_it_does_not_replace(shop):
    answer = "Total sales in Brazil"
    for question in (
        "only 2023",
        "by month",
        "what about Canada?",
        "top 3",
        "2024",
        "top 5 instead",
    ):
        answer = shop.draft(question, after=answer)
    assert answer.question == "Total sales in Canada in 2024 by month, top 5 only"


def test_a_changed_value_is_reused_at_once(shop):
    question = "How many customers are in Brazil?"
    shop.examples.add(question, "SELECT COUNT(*) FROM customer WHERE country = 'Brazil'")
    answer = shop.ask("那德国呢", after=shop.ask(question))
    assert (answer.origin, answer.rows) == ("reused", [(1,)])
    assert answer.trace[0].details["understood"] == "How many customers are in Germany?"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=5).map(" ".join))
def test_a_filter_that_is_not_mentioned_stays(shop, question):
    full = complete_follow_up(question, "Sales of Kitchen goods in 2023", shop.parser, Trace())
    assert full == question or "Kitchen" in full


def test_names_of_different_tables_do_not_replace_each_other(make_database):
    path = make_database("""
        CREATE TABLE genre (name TEXT); INSERT INTO genre VALUES ('Jazz');
        CREATE TABLE artist (name TEXT); INSERT INTO artist VALUES ('Nina Simone');
    """)
    with sqlrecall.connect(path, library=":memory:", model="none") as music:
        answer = music.draft("only Nina Simone", after="Sales of Jazz")
    assert answer.question == "Sales of Jazz for Nina Simone"


@pytest.mark.parametrize(
    ("earlier", "question", "full"),
    [
        ("Orders of Ana Lima", "and Tom?", "Orders of Tom"),
        ("Orders of Ana Lima", "what about Roy?", "Orders of Roy"),
        ("Orders of Ana Lima", "Tom instead of Ana", "Orders of Tom"),
        ("Orders of Ana Lima", "Tom too", "Orders of Ana Lima and Tom"),
        ("Orders of Ana Lima", "and Zed Roy?", "Orders of Zed Roy"),
        ("Orders of Ana Lima", "and Zed Quux?", "Orders of Zed Quux"),
        ("Orders of Ana", "and Tom Roy?", "Orders of Tom Roy"),
        (
            "Orders of Ana Lima and Tom Roy",
            "and Tom Lima?",
            "Orders of Ana Lima and Tom Roy, but Tom Lima instead",
        ),
        ("First name Ana, last name Lima", "and Tom?", "First name Tom, last name Lima"),
        ("First name Ana, last name Lima", "and Tom Roy?", "First name Tom, last name Roy"),
        ("Sales of the Toyota Corolla", "and Honda?", "Sales of Honda"),
        ("Sales of Crimson Corolla cars", "and Teal?", "Sales of Teal Corolla cars"),
        ("Cars that are booked", "not booked", "Cars that are not booked"),
    ],
)
def test_a_name_over_several_columns_is_replaced_whole(make_database, earlier, question, full):
    path = make_database("""
        CREATE TABLE buyer (first_name TEXT, last_name TEXT);
        INSERT INTO buyer VALUES ('Ana', 'Lima'), ('Tom', 'Roy');
        CREATE TABLE car (make TEXT, model TEXT, paint TEXT, stage TEXT);
        INSERT INTO car VALUES
            ('Toyota', 'Corolla', 'Crimson', 'booked'), ('Honda', 'Civic', 'Teal', 'sold');
    """)
    with sqlrecall.connect(path, library=":memory:", model="none") as dealer:
        assert dealer.draft(question, after=earlier).question == full
