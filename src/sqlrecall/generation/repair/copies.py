"""Repair of a condition that a small model copied from an example's question into this one."""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import conjuncts


def drop_copied_conditions(tree: exp.Expr, context: Context) -> Iterator[str]:
    where = tree.args.get("where")
    if not (context.foreign_values and where and isinstance(tree, exp.Select)):
        return
    tests = conjuncts(where.this)
    copied = [test for test in tests if _is_copied(test, context)]
    kept = [test for test in tests if test not in copied]
    if not copied:
        return
    for test in copied:
        yield f"Left out {context.text(test)}, which only an example's question asks for."
    where.pop()
    tree.where(*kept, copy=False)
    tested = {column.table for test in copied for column in test.find_all(exp.Column)}
    for join in reversed(tree.args.get("joins") or []):
        if join.this.alias_or_name in tested and _is_idle(join, tree):
            join.pop()


def _is_copied(test: exp.Expr, context: Context) -> bool:
    is_plain = isinstance(test, exp.Predicate) and isinstance(test.this, exp.Column)
    value = test.args.get("expression")
    return is_plain and isinstance(value, exp.Literal) and value.name in context.foreign_values


def _is_idle(join: exp.Join, select: exp.Select) -> bool:
    """Whether nothing but its own condition can be reading the joined table."""
    others = [c for c in select.find_all(exp.Column) if c.find_ancestor(exp.Join) is not join]
    shows_all = any(item.is_star for item in select.expressions)
    return not shows_all and all(c.table not in ("", join.this.alias_or_name) for c in others)
