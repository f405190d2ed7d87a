"""Repairs of a date that is compared with a whole year or month, as in `ordered_on = 2024`."""

import datetime
import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.analysis.quantities import Period, find_quantities
from sqlrecall.errors import QueryError
from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import origin
from sqlrecall.types import Place

_PROBE_SECONDS = 1.0


def compare_with_periods(tree: exp.Expr, context: Context) -> Iterator[str]:
    for test in list(tree.find_all(exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE)):
        period = _period(test.expression)
        place = period and origin(test.this, context.catalog)
        if not period or not place or not _holds_days(place, context):
            continue
        start, end = (
            exp.Literal.string(day.isoformat())
            for day in (period.first, period.last + datetime.timedelta(days=1))
        )
        column = test.this
        ranges = {
            "eq": exp.paren(exp.and_(column >= start, column < end)),
            "gt": column >= end,
            "gte": column >= start,
            "lt": column < start,
            "lte": column < end,
        }
        yield f"Read {context.text(test)} as {context.text(ranges[test.key])}."
        test.replace(ranges[test.key])


def _period(literal: exp.Expr) -> Period | None:
    found = find_quantities(literal.name) if isinstance(literal, exp.Literal) else []
    periods = found[0].periods if found and found[0].text == literal.name else ()
    return periods[0] if periods and periods[0].unit in ("year", "quarter", "month") else None


def _holds_days(place: Place, context: Context) -> bool:
    database, table = context.database, context.table_named(place[0])
    column = table.column(place[1])
    sample: object = next(iter(database.values().get(place, ())), None)
    # SQLite keeps anything in a DATE column, bare years too.
    if sample is None and column and column.kind == "time":
        name = database.quote(column.name)
        probe = f"SELECT {name} FROM {database.table_sql(table)} WHERE {name} IS NOT NULL LIMIT 1"
        try:
            sample = database.run(probe, timeout=_PROBE_SECONDS).rows
        except QueryError:
            return False
        sample = sample and sample[0][0]
    return re.match(r"\d{4}-\d\d-\d\d", str(sample)) is not None
