"""Repairs of SQL that reads well in English, and runs, but means something else."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from sqlrecall.checks.findings import Context, Finding, rewriting
from sqlrecall.sql.query import Query

_BOUNDS = (exp.LT, exp.LTE, exp.GT, exp.GTE)


def read_as_meant(query: Query, context: Context) -> Iterator[Finding]:
    for node in reversed(list(query.tree.find_all(exp.Binary))):
        if fixed := _equal_to_null(node) or _bare_choice(node) or _chain(node) or _text_sum(node):
            yield rewriting(node, fixed, context)


def skip_nulls_under_not_in(query: Query, context: Context) -> Iterator[Finding]:
    """One NULL in the list makes NOT IN true of no row."""
    for negation in query.tree.find_all(exp.Not):
        test = negation.this.unnest()
        listed = test.args.get("query") if isinstance(test, exp.In) else None
        inner = listed.unnest() if listed else None
        if not isinstance(inner, exp.Select) or len(inner.selects) != 1 or inner.args.get("limit"):
            continue
        column = inner.selects[0].unalias()
        column = column.this if isinstance(column, exp.Paren) else column
        place = query.origin(column)
        if not place or any(tested.this == column for tested in inner.find_all(exp.Is, exp.EQ)):
            continue
        if context.database.holds(*place, None):
            fix = partial(inner.where, column.is_(exp.null()).not_(), copy=False)
            yield Finding("repairs.skipped_nulls", {"column": ".".join(place)}, fix)


def _equal_to_null(node: exp.Binary) -> exp.Expr | None:
    if not isinstance(node, exp.EQ | exp.NEQ) or not isinstance(node.right, exp.Null):
        return None
    test = node.left.is_(exp.null())
    return test if isinstance(node, exp.EQ) else test.not_()


def _bare_choice(node: exp.Binary) -> exp.Expr | None:
    """x = 'a' OR 'b'"""
    if not isinstance(node, exp.Or) or not isinstance(node.right, exp.Literal):
        return None
    fixed = node.left.copy()
    last = fixed
    while isinstance(last, exp.Connector):
        last = last.right
    listed = [last.expression] if isinstance(last, exp.EQ) else last.expressions
    is_alike = listed and (listed[0].is_string if node.right.is_string else listed[0].is_number)
    if not (isinstance(last, exp.EQ | exp.In) and is_alike):
        return None
    choice = last.this.isin(*listed, node.right)
    if last is fixed:
        return choice
    last.replace(choice)
    return fixed


def _chain(node: exp.Binary) -> exp.Expr | None:
    """5 < x < 10"""
    first = node.left
    if not isinstance(node, _BOUNDS) or not isinstance(first, _BOUNDS):
        return None
    second = type(node)(this=first.right.copy(), expression=node.right.copy())
    return exp.paren(exp.and_(first, second))


def _text_sum(node: exp.Binary) -> exp.Expr | None:
    """first + ' ' + last, which SQLite and MySQL add up to 0."""
    if not isinstance(node, exp.Add) or not any(map(_is_words, (node.left, node.right))):
        return None
    if node.right.is_number or isinstance(node.right, exp.Interval):
        return None  # 'today' + 1
    return exp.DPipe(this=node.left.copy(), expression=node.right.copy(), safe=True)


def _is_words(node: exp.Expr) -> bool:
    is_wordy = node.is_string and not any(map(str.isdigit, node.name))
    return is_wordy or isinstance(node, exp.DPipe)
