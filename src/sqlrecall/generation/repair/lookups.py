"""Repairs of `column IN (SELECT column ...)` whose two columns do not belong together."""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.keys import detours, lookup, mismatched, only_route, source_at
from sqlrecall.generation.queries.scopes import owners, select_of, sources_of


def mend_lookups(tree: exp.Expr, context: Context) -> Iterator[str]:
    """Follow the keys. A join would not do: under NOT it asks another question."""
    for test in list(tree.find_all(exp.In)):
        query = test.args.get("query")
        inner = query.unnest() if query else None
        if not isinstance(inner, exp.Select) or len(inner.selects) != 1:
            continue
        left, right = test.this, inner.selects[0]
        if not isinstance(left, exp.Column) or not isinstance(right, exp.Column):
            continue
        outer = select_of(left)
        if outer is None or any(inner.args.get(part) for part in ("group", "limit", "joins")):
            continue
        sources, far = sources_of(outer, context.catalog), sources_of(inner, context.catalog)
        lost = not owners(left, context.catalog) or not owners(right, context.catalog)
        if not far or not far[0].table or not (lost or mismatched(left, right, context)):
            continue
        hops = only_route(sources, far[0].table, context)
        if not hops or detours(hops) or any(len(hop.start_columns) > 1 for hop in hops):
            continue
        before = f"{context.text(left)} to {context.text(right)}"
        right.replace(context.column(hops[-1].end_columns[0], far[0]))
        start = source_at(sources, hops[0].start)
        columns = [context.column(hops[0].start_columns[0], start)]
        columns += [context.column(hop.start_columns[0]) for hop in hops[1:]]
        fixed: exp.Expr = columns[-1].isin(query=inner)
        for column, hop in zip(columns[-2::-1], hops[-2::-1], strict=True):
            fixed = lookup(column, hop, fixed, context)
        test.replace(fixed)
        yield f"Matched {start.alias} to {far[0].alias} by their keys, instead of {before}."
