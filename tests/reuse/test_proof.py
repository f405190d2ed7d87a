"""A value is swapped only where nothing else in the query may hang on it."""

import pytest

import sqlrecall
from tests.database.conftest import make_site

TICKETS = """
CREATE TABLE ticket (id INTEGER PRIMARY KEY, state TEXT, pri TEXT, frt_sec INT, opened TEXT,
    closed TEXT, is_spam INT);
INSERT INTO ticket VALUES
    (1, 'open', 'P1', 4000, '2026-07-01 10:00:00', NULL, 0),
    (2, 'solved', 'P4', 4000, '2026-12-01 04:30:00', '2026-12-02 10:00:00', 0),
    (3, 'solved', 'P4', 40000, '2026-12-01 12:00:00', '2026-12-03 10:00:00', 0),
    (4, 'open', 'P4', 10, '2026-12-02 12:00:00', NULL, 1);
"""
COUNT = "SELECT COUNT(*) FROM ticket WHERE"


@pytest.fixture
def support(make_database):
    with sqlrecall.connect(make_database(TICKETS), library=":memory:", model="none") as assistant:
        yield assistant


@pytest.mark.parametrize(
    ("example", "sql", "question", "right"),
    [
        (
            "How many open tickets are there?",
            f"{COUNT} state = 'open' AND closed IS NULL",
            "How many solved tickets are there?",
            2,
        ),
        (
            "How many P1 tickets breached SLA?",
            f"{COUNT} pri = 'P1' AND frt_sec > 3600",
            "How many P4 tickets breached SLA?",
            1,
        ),
        (
            "Tickets opened on 2026-07-01",
            f"{COUNT} DATETIME(opened) >= DATETIME('2026-07-01 00:00:00-04:00') "
            "AND DATETIME(opened) < DATETIME('2026-07-02 00:00:00-04:00')",
            "Tickets opened on 2026-12-01",
            1,
        ),
    ],
)
def test_what_belonged_to_the_old_value_is_not_kept(support, example, sql, question, right):
    support.notes.add("term", "SLA", "A response is due in 1 hour for P1 and 8 hours for P4.")
    support.examples.add(example, sql)
    assert support.ask(example).origin == "reused"
    answer = support.ask(question)
    assert answer.origin == "declined" or answer.rows == [(right,)]


def test_a_condition_that_another_example_has_alone_is_independent(support):
    support.examples.add("How many P1 tickets are there?", f"{COUNT} pri = 'P1' AND is_spam = 0")
    support.examples.add("How many tickets are there?", f"{COUNT} is_spam = 0")
    answer = support.ask("How many P4 tickets are there?")
    assert (answer.origin, answer.rows) == ("reused", [(2,)])


@pytest.mark.parametrize("engine", ["duckdb", "mariadb"])
def test_an_imported_division_keeps_its_own_engines_meaning(engine, tmp_path):
    lines = tmp_path / "examples.jsonl"
    lines.write_text(
        '{"question": "pairs", "sql": "SELECT SUM(qty)/2 FROM box", "dialect": "postgres"}\n'
        '{"question": "half", "sql": "SELECT SUM(qty)/2.0 FROM box", "dialect": "postgres"}\n'
    )
    with make_site(engine, tmp_path) as site:
        site.change("CREATE TABLE box (qty INT); INSERT INTO box VALUES (3), (4);")
        with sqlrecall.connect(site.target, library=":memory:", model="none") as boxes:
            boxes.examples.import_file(lines)
            assert [boxes.ask(text).rows for text in ("pairs", "half")] == [[(3,)], [(3.5,)]]
