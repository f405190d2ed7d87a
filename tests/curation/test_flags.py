"""A changed note flags just the examples that it bears on, and taking it back undoes that."""

import json
from pathlib import Path

import pytest
import yaml

import sqlrecall
from tests.servers import administer, postgres_url  # noqa: F401

FLAGS = yaml.safe_load((Path(__file__).parent / "fixtures/flags.yaml").read_text(encoding="utf-8"))
EXAMPLES = FLAGS["examples"]
BIG = EXAMPLES["big"][0]


@pytest.fixture
def shop(make_database):
    with sqlrecall.connect(
        make_database(FLAGS["schema"]), library=":memory:", model="none"
    ) as shop:
        yield shop


def add(shop, kind, subject, text, time=None):
    return shop.notes.add(kind, subject, text, time=time)


def flagged(shop):
    return [name for name, example in zip(EXAMPLES, shop.examples, strict=False) if example.flag]


@pytest.mark.parametrize("case", FLAGS["cases"], ids=lambda case: " ".join(case["note"]))
def test_what_a_note_flags(shop, case):
    for note in case.get("given", ()):
        add(shop, *note)
    before = shop.examples.add_many(map(tuple, EXAMPLES.values())).added
    note = add(shop, *case["note"])
    assert flagged(shop) == (list(EXAMPLES) if case["flags"] == "all" else case["flags"])
    assert shop.notes.flagged_by(note) == [example for example in shop.examples if example.flag]
    shop.notes.revert(note.id) if note.version > 1 else shop.notes.remove(note.id)
    assert list(shop.examples) == before


def test_a_flag_stops_reuse_until_the_last_of_its_causes_is_gone(shop):
    shop.examples.add(*EXAMPLES["big"])
    term = add(shop, "term", "big order", "An order with a total over 15")
    rules = [add(shop, "rule", "orders", text) for text in ("Skip refunds.", "Skip gifts.")]
    add(shop, "term", "big order", "An order with a total over 20")
    for note in (rules[0], term, rules[1]):
        assert shop.ask(BIG).origin == "declined"
        shop.notes.remove(note.id)
    assert shop.ask(BIG).origin == "reused"


def test_a_definition_that_comes_to_agree_lifts_its_flag(shop):
    shop.examples.add(*EXAMPLES["big"])
    add(shop, "term", "big order", "total > 15")
    add(shop, "term", "big order", "total > 10")
    assert flagged(shop) == []


def test_removing_a_note_flags_what_was_written_under_it_until_it_is_put_back(shop):
    term = add(shop, "term", "big order", "total > 10")
    shop.examples.add(*EXAMPLES["big"])
    shop.notes.remove(term.id)
    assert shop.examples.get(1).flag == "The definition of 'big order' was removed."
    shop.notes.revert(term.id)
    assert flagged(shop) == []


def test_an_example_that_is_put_back_still_loses_its_flag_with_the_note(shop):
    shop.examples.add(*EXAMPLES["big"])
    term = add(shop, "term", "big order", "total > 15")
    assert shop.examples.revert(shop.examples.remove(1).id).flag
    shop.notes.remove(term.id)
    assert flagged(shop) == []


def test_lifting_a_flag_leaves_one_of_another_cause(shop):
    shop.examples.restore(sqlrecall.types.Example(*EXAMPLES["big"], flag="Ask finance."))
    shop.notes.remove(add(shop, "rule", "orders", "Skip refunds.").id)
    assert shop.examples.get(1).flag == "Ask finance."


def test_a_rule_leaves_its_examples_in_prompts_and_a_definition_does_not(shop):
    shop.examples.add(*EXAMPLES["big"])
    add(shop, "rule", "orders", "Skip refunds.")
    assert (flagged(shop), [found.question for found in shop.recall(BIG)]) == (["big"], [BIG])
    add(shop, "term", "big order", "total > 15")
    assert shop.recall(BIG) == []


def test_a_rule_that_comes_with_a_filter_spares_the_examples_that_have_the_filter(shop):
    shop.examples.add("Real accounts", "SELECT name FROM account a WHERE a.is_test = 0")
    shop.examples.add("All accounts", "SELECT name FROM account")
    notes = [("filter", "account", "is_test = 0"), ("rule", "account", "Count real ones only.")]
    lines = (json.dumps({"kind": k, "subject": s, "text": t}) for k, s, t in notes)
    Path("notes.jsonl").write_text("\n".join(lines))
    assert [e.question for e in shop.notes.import_file("notes.jsonl").flagged] == ["All accounts"]


def test_a_team_s_notes_and_examples_in_any_order(shared, postgres_url):  # noqa: F811
    folder = shared / "data" / "company"
    notes, examples = folder / "notes.jsonl", folder / "library.jsonl"
    administer(postgres_url, (folder / "company.sql").read_text(encoding="utf-8"))
    Path("both.jsonl").write_bytes(examples.read_bytes() + notes.read_bytes())
    for files in ([notes, examples], ["both.jsonl"], [examples, notes]):
        with sqlrecall.connect(postgres_url, library=":memory:", model="none") as team:
            assert [team.examples.import_file(file).rejected for file in files] == [[]] * len(files)
            causes = [cause.topic[0] for e in team.examples for cause in e.flag_causes]
            if files[0] == examples:  # only for a word that the question uses
                assert set(causes) <= {"term", "metric"}
                assert sum(bool(e.flag) for e in team.examples) < len(team.examples) / 4
            else:
                assert causes == []
