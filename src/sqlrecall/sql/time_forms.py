"""How each engine spells the few operations on time from which all others are built.

In a form, x is the value and n, where there is one, a second argument.
"""

from functools import cache

from sqlglot import exp

from sqlrecall.errors import InputError
from sqlrecall.sql.parsing import parse_query

_STANDARD = {
    "date_literal": "CAST(x AS DATE)",
    "timestamp_literal": "CAST(x AS TIMESTAMP)",
    "instant_literal": "CAST(x AS TIMESTAMP WITH TIME ZONE)",
    "hour": "DATE_TRUNC('hour', x)",
    "day": "CAST(x AS DATE)",
    "monday": "CAST(DATE_TRUNC('week', x) AS DATE)",
    "month": "CAST(DATE_TRUNC('month', x) AS DATE)",
    "quarter": "CAST(DATE_TRUNC('quarter', x) AS DATE)",
    "year_number": "CAST(EXTRACT(YEAR FROM x) AS INT)",
    "month_number": "CAST(EXTRACT(MONTH FROM x) AS INT)",
    "weekday_number": "CAST(EXTRACT(ISODOW FROM x) AS INT)",  # Monday is 1
    "days_before": "x - n",
    "months_before": "CAST(x - n * INTERVAL '1 month' AS DATE)",  # x is the first of a month
    "in_zone": "x AT TIME ZONE n",
    "digits": "CAST(CAST(x AS BIGINT) AS VARCHAR)",
    "first_word": "SPLIT_PART(x, ' ', 1)",
    "iso_timestamp": "CAST(x AS TIMESTAMP)",
    "iso_instant": "CAST(x AS TIMESTAMP WITH TIME ZONE)",
    "quotient": "x / n",
    "epoch_instant": "TO_TIMESTAMP(x)",
}
# SQLite, and MySQL as it is installed, know no zones by name. For them an instant is a number of
# seconds since 1970, to which we add the zone's offset.
_FORMS = {
    "postgres": _STANDARD
    | {
        "date_literal": "x",
        "timestamp_literal": "x",
        "instant_literal": "x",
        "parse_date": "TO_DATE(x, 'YYYY-MM-DD')",
    },
    "duckdb": _STANDARD
    | {"quotient": "x // n", "parse_date": "CAST(STRPTIME(x, '%Y-%m-%d') AS DATE)"},
    "trino": _STANDARD
    | {
        "weekday_number": "DAY_OF_WEEK(x)",
        "days_before": "DATE_ADD('day', -n, x)",
        "months_before": "DATE_ADD('month', -n, x)",
        "in_zone": "CAST(x AT TIME ZONE n AS TIMESTAMP)",
        "iso_timestamp": "CAST(REPLACE(SUBSTR(x, 1, 19), 'T', ' ') AS TIMESTAMP)",
        "iso_instant": "FROM_ISO8601_TIMESTAMP(REPLACE(x, ' ', 'T'))",
        "epoch_instant": "FROM_UNIXTIME(FLOOR(x))",
        "parse_date": "CAST(DATE_PARSE(x, '%Y-%m-%d') AS DATE)",
    },
    "mysql": {
        "date_literal": "x",
        "timestamp_literal": "x",
        "hour": "CAST(DATE_FORMAT(x, '%Y-%m-%d %H:00:00') AS DATETIME)",
        "day": "CAST(x AS DATE)",
        "month": "CAST(DATE_FORMAT(x, '%Y-%m-01') AS DATE)",
        "year_number": "EXTRACT(YEAR FROM x)",
        "month_number": "EXTRACT(MONTH FROM x)",
        "weekday_number": "WEEKDAY(x) + 1",
        "days_before": "DATE_SUB(x, INTERVAL n DAY)",
        "months_before": "DATE_SUB(x, INTERVAL n MONTH)",
        "digits": "CAST(CAST(x AS SIGNED) AS CHAR)",
        "first_word": "SUBSTRING_INDEX(x, ' ', 1)",
        "iso_timestamp": "CAST(LEFT(x, 19) AS DATETIME)",
        "iso_seconds": (
            "TIMESTAMPDIFF(SECOND, '1970-01-01', CONVERT_TZ(CAST(LEFT(x, 19) AS DATETIME), "
            "CASE WHEN RIGHT(x, 1) = 'Z' THEN '+00:00' ELSE RIGHT(x, 6) END, '+00:00'))"
        ),
        "instant_seconds": "UNIX_TIMESTAMP(x)",
        "clock": "DATE_ADD(CAST('1970-01-01' AS DATETIME), INTERVAL FLOOR(x) SECOND)",
        "parse_date": "STR_TO_DATE(x, '%Y-%m-%d')",
        "quotient": "x DIV n",
    },
    "sqlite": {
        "hour": "STRFTIME('%Y-%m-%d %H:00:00', x)",
        "day": "DATE(x)",
        "month": "DATE(x, 'start of month')",
        "year_number": "CAST(STRFTIME('%Y', x) AS INTEGER)",
        "month_number": "CAST(STRFTIME('%m', x) AS INTEGER)",
        "weekday_number": "(CAST(STRFTIME('%w', x) AS INTEGER) + 6) % 7 + 1",
        "days_before": "DATE(x, -n || ' days')",
        "months_before": "DATE(x, -n || ' months')",
        "digits": "CAST(x AS INTEGER)",
        # SQLite would round 23:59:59.9999 up into the next day.
        "iso_timestamp": "SUBSTR(x, 1, 19)",
        "iso_seconds": (
            "CAST(STRFTIME('%s', SUBSTR(x, 1, 19) || LTRIM(SUBSTR(x, 20), '.0123456789')) "
            "AS INTEGER)"
        ),
        "clock": "DATETIME(CAST(x AS INTEGER), 'unixepoch')",
        "quotient": "x / n",
        "after": "SUBSTR(x, INSTR(x, n) + 1)",
    },
}


class InexactTimeError(InputError):
    """The engine, or the way that a column is stored, cannot give this period or grain exactly."""


def has_form(name: str, dialect: str) -> bool:
    return name in _FORMS.get(dialect, ())


def form(name: str, dialect: str, x: exp.Expr, n: exp.Expr | None = None) -> exp.Expr:
    """A new tree of an operation. It takes over the trees that it is given."""
    if not has_form(name, dialect):
        raise InexactTimeError(f"Periods and grains of this kind are not supported on {dialect}.")
    holder = exp.Paren(this=_parsed(name, dialect).copy())
    slots = [slot for slot in holder.find_all(exp.Column) if slot.name in ("x", "n")]
    last = {slot.name: slot for slot in slots}
    for slot in slots:
        value = x if slot.name == "x" else n
        assert value is not None
        value = value if slot is last[slot.name] else value.copy()
        is_operand = isinstance(slot.parent, exp.Binary | exp.Neg | exp.Interval | exp.AtTimeZone)
        slot.replace(operand(value) if is_operand else value)
    return holder.this.pop()


def operand(value: exp.Expr) -> exp.Expr:
    """A value, in brackets if an operator beside it would take it apart."""
    is_compound = isinstance(value, exp.Binary | exp.AtTimeZone | exp.Neg)
    return exp.Paren(this=value) if is_compound else value


@cache
def _parsed(name: str, dialect: str) -> exp.Expr:
    return parse_query(f"SELECT {_FORMS[dialect][name]}", dialect).tree.expressions[0]
