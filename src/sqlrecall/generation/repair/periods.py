"""Repairs of a date compared with a whole period: `sold_on = 2024`, or a time with a day."""

import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.times import DAY, bounds_of, stored_moment, tests_for
from sqlrecall.question.quantities import Period, find_quantities

_TESTS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In)
_SIGNS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
# Where the question says otherwise than the operator does, the day's edge is left as written.
_AGAINST = {
    "gt": re.compile(r"\b(?:since|from|or after)\b|以来|起", re.IGNORECASE),
    "lte": re.compile(r"(?<!or )\bbefore\b|[之以]前", re.IGNORECASE),
}


def compare_with_periods(tree: exp.Expr, context: Context) -> Iterator[str]:
    for test in list(tree.find_all(*_TESTS)):
        found = [_period(side) for side in test.iter_expressions() if side is not test.this]
        periods = [period for period in found if period]
        if not periods or periods != found:
            continue
        is_of_days = all(period.unit == "day" for period in periods)
        if is_of_days and not _means_whole_day(test, periods[-1], context):
            continue
        sample = stored_moment(test.this, context)
        if sample and not (is_of_days and DAY.fullmatch(sample)):
            fixed = _as_ranges(test, periods)
            yield f"Read {context.text(test)} as {context.text(fixed)}."
            test.replace(fixed)


def _period(literal: exp.Expr) -> Period | None:
    found = find_quantities(literal.name) if isinstance(literal, exp.Literal) else []
    periods = found[0].periods if found and found[0].text == literal.name else ()
    if periods and (periods[0].unit in ("year", "quarter", "month") or DAY.fullmatch(literal.name)):
        return periods[0]
    return None


def _means_whole_day(test: exp.Expr, day: Period, context: Context) -> bool:
    """A bare day is its midnight. That is right for the day after a period: < '2025-01-01'."""
    if isinstance(test, exp.GTE | exp.LT):
        return False
    if isinstance(test, exp.EQ | exp.NEQ | exp.In):
        return True
    question = context.linked.question
    is_named = any(day.first == p.last for q in find_quantities(question) for p in q.periods)
    ends_month = day.next_day.day == 1
    against = _AGAINST["gt" if isinstance(test, exp.GT) else "lte"]
    return (is_named or ends_month) and not against.search(question)


def _as_ranges(test: exp.Expr, periods: list[Period]) -> exp.Expr:
    if test.key in _SIGNS:
        return tests_for(test.this, bounds_of(periods[0], _SIGNS[test.key]))[0]
    if isinstance(test, exp.Between):
        ranges = [bounds_of(periods[0], ">=") | bounds_of(periods[-1], "<=")]
    else:
        ranges = [bounds_of(period) for period in periods]
    within = exp.paren(exp.or_(*(exp.and_(*tests_for(test.this, one)) for one in ranges)))
    return exp.Not(this=within) if isinstance(test, exp.NEQ) else within
