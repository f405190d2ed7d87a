"""Slips that run, or that have one reading, are held to the rows that were meant."""

from datetime import date, timedelta
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sqlrecall
from sqlrecall.checks.review import review
from sqlrecall.errors import QueryError
from tests.checks.test_repair import context_of

CASES = yaml.safe_load((Path(__file__).parent / "fixtures" / "meanings.yaml").read_text("utf-8"))
VISITS = """
CREATE TABLE visit (id INTEGER PRIMARY KEY, guest TEXT, fee INT, host_id INT, seen DATETIME);
INSERT INTO visit VALUES
    (1, 'Ana', 4, NULL, '2023-12-31 18:00:00'), (2, 'Bo', 7, 1, '2024-01-01 00:00:00'),
    (3, 'Cy', 9, 1, '2024-03-05 09:30:00'), (4, 'Di', 20, 2, '2024-08-31 23:59:00');
"""


@pytest.fixture
def rows_of(make_database):
    with sqlrecall.connect(make_database(VISITS), model="none") as visits:

        def run(sql, question="Which visits?"):
            return visits.run(review(sql, context_of(visits, question)).sql).rows

        yield run


@pytest.mark.parametrize("condition", CASES["conditions"])
def test_a_condition_finds_the_rows_that_were_meant(rows_of, condition):
    test, _, question = condition.partition(" | ")
    rows = rows_of(f"SELECT id FROM visit WHERE {test}", question or "Which visits?")
    assert [id for (id,) in rows] == CASES["conditions"][condition]


@pytest.mark.parametrize("expression", CASES["values"])
def test_an_expression_has_the_value_that_was_meant(rows_of, expression):
    sql, _, question = expression.partition(" | ")
    rows = rows_of(f"SELECT {sql} FROM visit WHERE id = 4", question or "Which visits?")
    assert rows == [(CASES["values"][expression],)]


@pytest.mark.parametrize("call", ["DATE(seen, 'start of quarter')", "STRFTIME('%B', seen)"])
def test_a_date_form_that_sqlite_lacks_fails_instead_of_giving_null(rows_of, call):
    with pytest.raises(QueryError, match="SQLite has no date"):
        rows_of(f"SELECT {call} FROM visit")


def test_each_side_of_a_union_keeps_its_own_limit(rows_of):
    side = "SELECT guest FROM visit ORDER BY fee {} LIMIT 1"
    assert rows_of(f"{side.format('ASC')} UNION {side.format('DESC')}") == [("Ana",), ("Di",)]


def test_an_average_that_other_conditions_may_narrow_is_left_to_the_model(rows_of):
    with pytest.raises(QueryError):
        rows_of("SELECT id FROM visit WHERE host_id = 1 AND fee > AVG(fee)")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dates(date(1990, 1, 1), date(2060, 1, 1)))
def test_the_start_of_a_period_is_the_calendars(rows_of, day):
    starts = ", ".join(f"DATE_TRUNC('{unit}', '{day}')" for unit in ("quarter", "week"))
    quarter = day.replace(month=day.month - (day.month - 1) % 3, day=1)
    assert rows_of(f"SELECT {starts}") == [(str(quarter), str(day - timedelta(day.weekday())))]
