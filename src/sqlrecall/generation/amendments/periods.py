"""A small model gives "in March" no end, and starts "after 2023" on that year's first day."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from sqlglot import exp

from sqlrecall.generation.judging.roles import Roles
from sqlrecall.generation.judging.wishes import negations
from sqlrecall.generation.prompting.briefing import Briefing
from sqlrecall.generation.queries.scopes import conjuncts
from sqlrecall.generation.queries.times import DAY, Bounds, bounds_of, stored_moment, tests_for
from sqlrecall.question.phrases import comparison_at
from sqlrecall.question.quantities import Period, find_quantities
from sqlrecall.question.relative_time import may_move_with_time

_NOW = "now"
_WITHIN = re.compile(r"\b(?:in|during) $", re.IGNORECASE)
_CALENDAR = re.compile(r"year|quarter|month|[年季月]", re.IGNORECASE)  # of a team's own, in a note
_NOT_ALL_OF_IT = re.compile(r"fiscal|financial|academic|\bor\b|[从自到至截起初底末半旬财学或]")


def keep_to_the_period(tree: exp.Select, roles: Roles, briefing: Briefing) -> Iterator[str]:
    context, where = roles.context, tree.args.get("where")
    asked = _asked(context.linked.question)
    if not (where and asked) or _CALENDAR.search(briefing.prompt.fields["notes"]):
        return
    period, wanted = asked
    edges = set(map(str, (period.first - timedelta(1), period.first, period.last, period.next_day)))
    tests = conjuncts(where.this.unnest())
    dated = [test for test in tests if _day_in(test)]
    others = [test for test in tests if not _day_in(test)]
    edges.add(_NOW)  # copied from an example, since the question has no such time
    column = dated[0].this if dated else None
    if not column or any(test.this != column or _day_in(test) not in edges for test in dated):
        return
    is_tested_otherwise = any(column in test.find_all(exp.Column) for test in others)
    if is_tested_otherwise or _bounds(dated) == wanted or not stored_moment(column, context):
        return
    fixed = tests_for(column, wanted)
    where.pop()
    tree.where(*others, *fixed, copy=False)
    yield f"Kept to the question's period: {' AND '.join(map(context.text, fixed))}."


def _asked(question: str) -> tuple[Period, Bounds] | None:
    """The question's one period, and the days that it wants, if it says so plainly."""
    dated = [found for found in find_quantities(question) if found.periods]
    is_plain = not (negations(question) or _NOT_ALL_OF_IT.search(question.lower()))
    if len(dated) != 1 or not is_plain or may_move_with_time(question):
        return None
    found, period = dated[0], dated[0].periods[0]
    comparison = comparison_at(question, found.start, found.end)
    is_within = _WITHIN.search(question[: found.start]) or "年" in question[found.start :]
    if period.unit not in ("year", "quarter", "month") or not (comparison or is_within):
        return None
    return period, bounds_of(period, comparison or "=")


def _day_in(test: exp.Expr) -> str | None:
    """The day that a test compares with."""
    if not isinstance(test, exp.EQ | exp.GT | exp.GTE | exp.LT | exp.LTE):
        return None
    if _NOW in (literal.name for literal in test.right.find_all(exp.Literal)):
        return _NOW
    day = test.right.this if isinstance(test.right, exp.Date | exp.Cast) else test.right
    return day.name if day and day.is_string and DAY.fullmatch(day.name) else None


def _bounds(tests: list[exp.Expr]) -> Bounds:
    bounds: Bounds = {}
    for test in tests:
        if _day_in(test) == _NOW:
            return {}
        day = date.fromisoformat(_day_in(test) or "")
        if isinstance(test, exp.GT | exp.GTE | exp.EQ):
            bounds[exp.GTE] = str(day + timedelta(isinstance(test, exp.GT)))
        if isinstance(test, exp.LT | exp.LTE | exp.EQ):
            bounds[exp.LT] = str(day + timedelta(not isinstance(test, exp.LT)))
    return bounds
