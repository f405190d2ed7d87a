"""Which parts of a query are dates. A declared type does not say: SQLite keeps anything in one."""

import re

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import origin

DAY = re.compile(r"\d{4}-\d\d-\d\d")


def stored_moment(node: exp.Expr, context: Context) -> str:
    """One of a column's values, if they are days or times of day. Otherwise ''."""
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
