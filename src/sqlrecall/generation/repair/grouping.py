"""Repairs of aggregates that stand in the wrong clause."""

import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import conjuncts

_FOR_EACH = re.compile(r"\b(?:each|every|per|by)\b|[每各按]", re.IGNORECASE)
_TOTALS = (exp.Count, exp.Sum, exp.Avg)


def move_aggregates_to_having(tree: exp.Expr, context: Context) -> Iterator[str]:
    for select in list(tree.find_all(exp.Select)):
        where = select.args.get("where")
        tests = conjuncts(where and where.this)
        moved = [test for test in tests if _aggregates(test, select)]
        # Beside a plain column, as in price > AVG(price), the aggregate is of the whole table.
        of_groups = not any(_has_plain_column(test, select) for test in moved)
        if where and moved and of_groups and (select.args.get("group") or _plain_results(select)):
            kept = [test for test in tests if not _aggregates(test, select)]
            where.pop()
            select.where(*kept, copy=False).having(*moved, copy=False)
            yield f"Moved {context.text(exp.and_(*moved))} from WHERE to HAVING."


def compare_with_whole_table(tree: exp.Expr, context: Context) -> Iterator[str]:
    """price > AVG(price), where no other condition or table could narrow the average."""
    for select in list(tree.find_all(exp.Select)):
        where, source = select.args.get("where"), select.args.get("from_")
        test = where and where.this.unnest()
        if not source or any(map(select.args.get, ("joins", "group"))):
            continue
        if isinstance(test, exp.Predicate) and isinstance(test.this, exp.Column):
            other = test.args.get("expression")
            if other and _aggregates(other, select) and not _has_plain_column(other, select):
                yield f"Took {context.text(other)} over all of {context.text(source.this)}."
                other.replace(exp.select(other.copy()).from_(source.this.copy()).subquery())


def add_missing_group(tree: exp.Expr, context: Context) -> Iterator[str]:
    """Plain columns tested or sorted by an aggregate can only be meant as its groups."""
    for select in tree.find_all(exp.Select):
        clauses = filter(None, (select.args.get("having"), select.args.get("order")))
        if any(_aggregates(clause, select) for clause in clauses):
            yield from _group(select, context)


def group_totals(tree: exp.Expr, context: Context) -> Iterator[str]:
    """A total beside a plain column, "for each": SQLite and MariaDB would give one row."""
    for select in tree.find_all(exp.Select) if _FOR_EACH.search(context.linked.question) else ():
        if any(_aggregates(item, select, _TOTALS) for item in select.expressions):
            yield from _group(select, context)


def _group(select: exp.Select, context: Context) -> Iterator[str]:
    if (keys := _plain_results(select)) and not select.args.get("group"):
        select.group_by(*(key.copy() for key in keys), copy=False)
        yield f"Grouped by {', '.join(map(context.text, keys))}."


def _plain_results(select: exp.Select) -> list[exp.Expr]:
    items = [item.unalias() for item in select.expressions]
    return [item for item in items if isinstance(item, exp.Column) and not item.is_star]


def _aggregates(
    node: exp.Expr, select: exp.Select, kinds: tuple[type[exp.AggFunc], ...] = (exp.AggFunc,)
) -> bool:
    calls = node.find_all(*kinds)
    return any(call.find_ancestor(exp.Select, exp.Window) is select for call in calls)


def _has_plain_column(test: exp.Expr, select: exp.Select) -> bool:
    columns = test.find_all(exp.Column)
    return any(column.find_ancestor(exp.AggFunc, exp.Select) is select for column in columns)
