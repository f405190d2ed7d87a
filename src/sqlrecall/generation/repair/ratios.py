"""Repair of a ratio of whole numbers, which SQLite and PostgreSQL round down."""

import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import origin

_ASKS_FOR_WHOLES = re.compile(
    r"\b(?:whole|full|completed?|integer|round(?:ed)? down|decades?|century|centuries)\b"
    r"|整|年代|世纪",
    re.IGNORECASE,
)
_RATIO = re.compile(
    r"\b(?:ratio|percent(?:age)?|proportion|fraction)s?\b|比例|占比|比率|百分比", re.I
)


def keep_fractions(tree: exp.Expr, context: Context) -> Iterator[str]:
    question = context.linked.question
    if context.catalog.dialect not in ("sqlite", "postgres"):
        return
    if not _RATIO.search(question) and (_ASKS_FOR_WHOLES.search(question) or tree.find(exp.Mod)):
        return
    for division in list(tree.find_all(exp.Div)):
        is_whole = _is_whole(division.left, context) and _is_whole(division.right, context)
        if is_whole and not _makes_bands(division):
            yield f"Kept the fraction in {context.text(division)}."
            division.set("this", exp.Mul(this=division.left, expression=exp.Literal.number("1.0")))


def _makes_bands(division: exp.Div) -> bool:
    """Dividing by a constant may be meant to round: age / 10 * 10 or 365 / 4, not 1 / 2."""
    if not isinstance(division.right, exp.Literal):
        return False
    if not division.find(exp.Column, exp.Count):
        return not (division.left.is_int and division.left.to_py() < division.right.to_py())
    if division.find_ancestor(exp.Limit, exp.Offset, exp.EQ, exp.In):
        return True
    select, outer = division.parent_select, division.parent
    while isinstance(outer, exp.Paren):
        outer = outer.parent
    is_grouped = select and select.args.get("group") and not division.find(exp.AggFunc)
    return bool(is_grouped) or isinstance(outer, exp.Mul | exp.Add | exp.DPipe | exp.Cast)


def _is_whole(node: exp.Expr, context: Context) -> bool:
    if isinstance(node, exp.Paren | exp.Subquery | exp.Alias | exp.Sum | exp.Nullif | exp.Filter):
        return _is_whole(node.this, context)
    if isinstance(node, exp.Select):
        return _is_whole(node.selects[0], context)
    if isinstance(node, exp.Mul | exp.Add | exp.Sub):
        return _is_whole(node.left, context) and _is_whole(node.right, context)
    if isinstance(node, exp.Case):
        results = [branch.args["true"] for branch in node.args["ifs"]] + [node.args.get("default")]
        return all(_is_whole(result, context) for result in results if result)
    if place := origin(node, context.catalog):
        column = context.column_at(place)
        return column.kind == "number" and "int" in column.type.lower()
    return isinstance(node, exp.Count | exp.Predicate) or node.is_int
