"""Which parts of a query are dates, and the tests that hold one to a period."""

import re

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import origin
from sqlrecall.question.quantities import Period

DAY = re.compile(r"\d{4}-\d\d-\d\d")
Bounds = dict[type[exp.Binary], str]  # the day for >=, and for <


def stored_moment(node: exp.Expr, context: Context) -> str:
    """One of a column's values, if they are days or times of day. Otherwise ''.

    A declared type does not say: SQLite keeps anything in one.
    """
    if not (place := origin(node, context.catalog)):
        return ""
    sample: object = next(iter(context.database.values().get(place, ())), None)
    if sample is None and context.column_at(place).kind == "time":
        sample = context.database.any_value(*place)
    return str(sample) if DAY.match(str(sample)) else ""


def is_moment(node: exp.Expr, context: Context) -> bool:
    if isinstance(node, exp.Paren | exp.Max | exp.Min | exp.Subquery | exp.Alias):
        return is_moment(node.this, context)
    if isinstance(node, exp.Select):
        return is_moment(node.selects[0], context)
    if isinstance(node, exp.Anonymous):
        return node.name.upper() in ("DATE", "DATETIME")
    if node.is_string:
        return DAY.match(node.name) is not None
    is_call = isinstance(node, exp.Date | exp.CurrentDate | exp.CurrentTimestamp)
    return is_call or bool(stored_moment(node, context))


def bounds_of(period: Period, comparison: str = "=") -> Bounds:
    """The days between which a moment is in the period, or before, after, since or up to it."""
    first, after = str(period.first), str(period.next_day)
    bounds: dict[str, Bounds] = {
        "=": {exp.GTE: first, exp.LT: after},
        ">=": {exp.GTE: first},
        ">": {exp.GTE: after},
        "<": {exp.LT: first},
        "<=": {exp.LT: after},
    }
    return bounds[comparison]


def tests_for(column: exp.Expr, bounds: Bounds) -> list[exp.Expr]:
    return [kind(this=column.copy(), expression=exp.convert(day)) for kind, day in bounds.items()]
