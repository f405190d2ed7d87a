"""Repairs where SQLite, which checks no types, would run a slip and give wrong rows."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from sqlglot import exp

from sqlrecall.errors import QueryError
from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import select_of
from sqlrecall.generation.queries.times import is_moment

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE)
_DATE_CALLS = {"DATE": 1, "DATETIME": 1, "TIME": 1, "JULIANDAY": 1, "STRFTIME": 2}  # first modifier
_IN_SMALLER_UNITS = {"week": (7, "days"), "quarter": (3, "months")}
_UNITS = {"year": "year|年", "month": "month|个月", "week": "week|周|个?星期"}
_ASKS_FOR_DAYS = re.compile(r"\bdays?\b|天", re.IGNORECASE)


def mend_types(tree: exp.Expr, context: Context) -> Iterator[str]:
    if context.catalog.dialect != "sqlite":
        return
    for node in reversed(list(tree.walk())):
        for mend in (_digits_as_number, _cast_as_date, _date_arithmetic, _modifier):
            if fixed := mend(node, context):
                yield f"Wrote {context.text(node)} as {context.text(fixed)}."
                node.replace(fixed)
                break


def refuse_unknown_dates(tree: exp.Expr, context: Context) -> None:
    """SQLite answers NULL to a format or modifier that it lacks. Only it knows which."""
    if context.catalog.dialect != "sqlite":
        return
    for literal in tree.find_all(exp.Literal):
        is_format = _format_of(literal.parent) is literal
        if literal.is_string and (is_format or _is_modifier(literal)):
            probe = "STRFTIME(?, 0)" if is_format else "DATE(2460000, ?)"
            with closing(sqlite3.connect(":memory:")) as connection:
                (result,) = connection.execute(f"SELECT {probe}", [literal.name]).fetchone()
            if result is None:
                kind = "format" if is_format else "modifier"
                raise QueryError(f"SQLite has no date {kind} '{literal.name}'.")


def _digits_as_number(node: exp.Expr, context: Context) -> exp.Expr | None:
    """STRFTIME and SUBSTR give text, which equals no number, and '03' is not '3'."""
    others = _compared_with(node)
    source = _aliased(node) if others else None
    form = _format_of(source)
    if isinstance(source, exp.Substring):
        is_slip = any(other.is_number for other in others)
    elif form and re.fullmatch("(%[YmdHMSjwW])+", form.name):
        is_padded = form.name not in ("%Y", "%w")
        is_slip = any(
            other.is_number
            or isinstance(other, _ARITHMETIC)
            or (is_padded and other.is_string and re.fullmatch(r"\d", other.name))
            for other in others
        )
    else:
        return None
    return exp.cast(node, "int") if is_slip else None


def _compared_with(node: exp.Expr) -> list[exp.Expr]:
    test = node.parent
    if isinstance(test, exp.Case) and test.this is node:
        return [branch.this for branch in test.args["ifs"]]
    if isinstance(test, (*_COMPARISONS, exp.In, exp.Between)):
        return [side.unnest() for side in test.iter_expressions() if side is not node]
    return []


def _aliased(node: exp.Expr) -> exp.Expr:
    """What a name from the select list stands for."""
    select = select_of(node) if isinstance(node, exp.Column) and not node.table else None
    items = select.expressions if select else ()
    return next((item.this for item in items if item.alias.lower() == node.name.lower()), node)


def _format_of(call: exp.Expr | None) -> exp.Expr | None:
    if isinstance(call, exp.Anonymous) and call.name.upper() == "STRFTIME":
        return next(iter(call.expressions), None)
    return call.args.get("format") if isinstance(call, exp.TimeToStr) else None


def _cast_as_date(node: exp.Expr, context: Context) -> exp.Expr | None:
    """SQLite has no such types, and casts '2024-05-01' to the number 2024."""
    kind = node.to.text("kind") if isinstance(node, exp.Cast) else ""
    call = {"DATE": "DATE", "TIME": "TIME", "DATETIME": "DATETIME", "TIMESTAMP": "DATETIME"}
    return _call(call[kind], node.this) if kind in call else None


def _date_arithmetic(node: exp.Expr, context: Context) -> exp.Expr | None:
    """Arithmetic reads a date as its year. That is often meant, as for an age."""
    if not isinstance(node, exp.Add | exp.Sub):
        return None
    left, right, question = node.left, node.right, context.linked.question
    if right.is_int and any(is_moment(other, context) for other in _compared_with(node)):
        said = (u for u, word in _UNITS.items() if re.search(rf"\b{right} ?(?:{word})", question))
        step = _step(right.to_py() * (-1 if isinstance(node, exp.Sub) else 1), next(said, "day"))
        return _call("DATE", left, step) if is_moment(left, context) else None
    is_span = isinstance(node, exp.Sub) and _ASKS_FOR_DAYS.search(question)
    if is_span and is_moment(left, context) and is_moment(right, context):
        return exp.paren(_call("JULIANDAY", left) - _call("JULIANDAY", right))
    return None


def _modifier(node: exp.Expr, context: Context) -> exp.Expr | None:
    found = _is_modifier(node) and re.fullmatch(r"([-+]?\d+) (week|quarter)s?", node.name.lower())
    return _step(int(found[1]), found[2]) if found else None


def _is_modifier(node: exp.Expr) -> bool:
    call = node.parent
    first = _DATE_CALLS.get(call.name.upper()) if isinstance(call, exp.Anonymous) else None
    return node.is_string and first is not None and (node.index or 0) >= first


def _step(count: int, unit: str) -> exp.Literal:
    factor, smaller = _IN_SMALLER_UNITS.get(unit, (1, f"{unit}s"))
    return exp.Literal.string(f"{count * factor:+} {smaller}")


def _call(name: str, *arguments: exp.Expr) -> exp.Anonymous:
    return exp.Anonymous(this=name, expressions=[argument.copy() for argument in arguments])
