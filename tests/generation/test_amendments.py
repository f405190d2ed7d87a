"""A small model's slips are set right, and what it got right is not overruled."""

from pathlib import Path

import pytest
import yaml

import sqlrecall
from tests.generation.test_writer import Scripted

FIXTURE = yaml.safe_load(
    (Path(__file__).parent / "fixtures" / "amendments.yaml").read_text("utf-8")
)


@pytest.fixture
def ask(make_database):
    path = make_database(FIXTURE["database"])

    def ask(question, reply, small=True, **settings):
        with sqlrecall.connect(path, model=Scripted([reply], small=small), **settings) as studio:
            studio.examples.add_many(FIXTURE["examples"].items())
            return [list(row) for row in studio.ask(question).rows]

    return ask


@pytest.mark.parametrize("question", FIXTURE["cases"])
def test_the_answer_is_the_questions(ask, question):
    reply, rows = FIXTURE["cases"][question]
    assert ask(question, reply) == rows


@pytest.mark.parametrize("settings", [{"small": False}, {"repair": False}])
def test_nothing_is_amended_for_a_larger_model_or_with_repair_off(ask, settings):
    reply = "SELECT COUNT(*) + 0 FROM booking WHERE held_on > '2024-03-01'"
    assert ask("How many bookings were there in March 2024?", reply, **settings) == [[2]]
