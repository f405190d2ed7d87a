"""Repair of a ratio of whole numbers, which SQLite and PostgreSQL round down."""

import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import origin

_RATIO = re.compile(
    r"\b(?:ratio|percent(?:age)?|proportion|fraction)s?\b|比例|占比|比率|百分比", re.I
)


def keep_fractions(tree: exp.Expr, context: Context) -> Iterator[str]:
    rounds_down = context.catalog.dialect in ("sqlite", "postgres")
    if not rounds_down or not _RATIO.search(context.linked.question):
        return
    for division in list(tree.find_all(exp.Div)):
        # Dividing by a constant may well be meant to round, as for decades.
        by_data = not isinstance(division.right, exp.Literal)
        if by_data and _is_whole(division.left, context) and _is_whole(division.right, context):
            yield f"Kept the fraction in {context.text(division)}."
            division.set("this", exp.Mul(this=division.left, expression=exp.Literal.number("1.0")))


def _is_whole(node: exp.Expr, context: Context) -> bool:
    if isinstance(node, exp.Paren | exp.Subquery | exp.Alias | exp.Sum | exp.Nullif | exp.Filter):
        return _is_whole(node.this, context)
    if isinstance(node, exp.Select):
        return _is_whole(node.selects[0], context)
    if isinstance(node, exp.Mul):
        return _is_whole(node.left, context) and _is_whole(node.right, context)
    if isinstance(node, exp.Case):
        results = [branch.args["true"] for branch in node.args["ifs"]] + [node.args.get("default")]
        return all(_is_whole(result, context) for result in results if result)
    if place := origin(node, context.catalog):
        column = context.table_named(place[0]).column(place[1])
        return column is not None and column.kind == "number" and "int" in column.type.lower()
    return isinstance(node, exp.Count) or node.is_int
