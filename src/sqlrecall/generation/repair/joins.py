"""Repairs that bring in a missing table or put a join on its key."""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.keys import (
    Hop,
    condition,
    counting_aggregates,
    detours,
    lookup,
    mismatched,
    only_route,
    source_at,
)
from sqlrecall.generation.queries.scopes import (
    Source,
    conjuncts,
    lost_columns,
    names_a_result,
    own_columns,
    owners,
    sources_of,
)
from sqlrecall.generation.repair import spelling
from sqlrecall.sql.catalog import Table


def mend_join_conditions(tree: exp.Expr, context: Context) -> Iterator[str]:
    """Where a join is on columns that do not exist or do not belong together, follow the keys."""
    for select in list(tree.find_all(exp.Select)):
        for join in list(select.args.get("joins") or ()):
            wrong = [test for test in conjuncts(join.args.get("on")) if _is_wrong(test, context)]
            if len(wrong) == 1 and (note := _rejoin(select, join, wrong[0], context)):
                yield note


def _is_wrong(test: exp.Expr, context: Context) -> bool:
    sides = [test.left, test.right] if isinstance(test, exp.EQ) else [test]
    columns = [side for side in sides if isinstance(side, exp.Column)]
    return len(columns) == 2 and (
        not all(owners(column, context.catalog) for column in columns)
        or mismatched(columns[0], columns[1], context)
    )


def _rejoin(select: exp.Select, join: exp.Join, test: exp.Expr, context: Context) -> str | None:
    sources = sources_of(select, context.catalog)
    position = next(at for at, source in enumerate(sources) if source.node is join.this)
    earlier, joined = sources[:position], sources[position]
    hops = joined.table and only_route(earlier, joined.table, context)
    if not hops:
        return None
    *bridge, last = hops
    later = {source.table.name for source in sources[position:] if source.table}
    if bridge and (join.side or later & {hop.end for hop in bridge} or _has_star(select)):
        return None
    # A detour through a shared parent pairs each row with all its siblings.
    if bridge and (detours(hops) or (any(counting_aggregates(select)) and _fans_out(hops))):
        return None
    before = context.text(test)
    start = _extend(select, earlier, bridge, position - 1, context) or source_at(
        earlier, last.start
    )
    fixed = test.replace(condition(last, start, joined, context))
    through = "".join(f", through {hop.end}" for hop in bridge)
    return f"Joined on {context.text(fixed)}{through}, instead of {before}."


def _fans_out(hops: list[Hop]) -> bool:
    return any(hop.multiplies for hop in hops) and any(hop.repeats for hop in hops)


def _has_star(select: exp.Select) -> bool:
    return any(isinstance(item, exp.Star) for item in select.expressions)


def _extend(
    select: exp.Select, sources: list[Source], hops: list[Hop], position: int, context: Context
) -> Source | None:
    """Join the tables along `hops`, starting at this place among the joins. Gives the last."""
    if not hops:
        return None
    _qualify_all(select, context)
    joins = list(select.args.get("joins") or ())
    # An inner join would undo an outer one before it.
    side = "LEFT" if any(join.side for join in joins[:position]) else None
    start = source_at(sources, hops[0].start)
    taken = {source.alias.casefold() for source in sources_of(select, context.catalog)}
    for offset, hop in enumerate(hops):
        table = context.table_named(hop.end)
        node = context.table(table)
        if node.name.casefold() in taken:
            node.set("alias", exp.TableAlias(this=context.identifier(f"{node.name}_2")))
        end = Source(node, table, None)
        on = condition(hop, start, end, context)
        joins.insert(position + offset, exp.Join(this=node, side=side, on=on))
        start = end
    select.set("joins", joins)
    return start


def _qualify_all(select: exp.Select, context: Context) -> None:
    """Pin each name to its table, so that a new table can take over none of them."""
    sources = sources_of(select, context.catalog)
    for column in own_columns(select):
        found = owners(column, context.catalog)
        if not column.table and len(found) == 1 and not names_a_result(column):
            column.set("table", found[0].qualifier())
    for star in [item for item in select.expressions if isinstance(item, exp.Star)]:
        stars = [exp.Column(this=exp.Star(), table=source.qualifier()) for source in sources]
        star.replace(stars)


def add_missing_tables(tree: exp.Expr, context: Context) -> Iterator[str]:
    """Reach the table that has a lost column, if there is just one way to it."""
    for column, select in lost_columns(tree, context.catalog):
        if isinstance(column.find_ancestor(exp.Join, exp.Select), exp.Join):
            continue
        sources = sources_of(select, context.catalog)
        if any(source.has(column.name) for source in sources) and not _names_table(column, context):
            continue
        if (table := _home_of(column, sources, context)) and (
            note := _bring_in(table, column, select, sources, context)
        ):
            yield note


def _names_table(column: exp.Column, context: Context) -> Table | None:
    table = context.catalog.table(column.table)
    return table if table and table.column(column.name) else None


def _real_name(column: exp.Column, table: Table) -> str | None:
    if exact := table.column(column.name):
        return exact.name
    found = spelling.columns_like(column.name, table, spelling.same_words)
    # singer_name may be singer.name, but a bare name is not every table's x_name.
    found = found or [
        name
        for name in spelling.columns_like(column.name, table, spelling.same_but_for_table)
        if len(name) < len(column.name)
    ]
    return found[0] if len(found) == 1 else None


def _home_of(column: exp.Column, sources: list[Source], context: Context) -> Table | None:
    present = [source.table.name for source in sources if source.table]
    if (named := _names_table(column, context)) and named.name not in present:
        return named
    tables = [t for t in context.catalog.tables if t.name not in present and _real_name(column, t)]
    tables = [table for table in tables if table.column(column.name)] or tables
    if len(tables) > 1:
        tables = [table for table in tables if table.name in context.linked.tables] or tables
    if len(tables) > 1:
        paths = {t: context.graph.shortest_paths(present, t.name) for t in tables}
        nearest = min((len(found[0]) for found in paths.values() if found), default=0)
        tables = [table for table, found in paths.items() if found and len(found[0]) == nearest]
    return tables[0] if len(tables) == 1 else None


def _bring_in(
    table: Table, column: exp.Column, select: exp.Select, sources: list[Source], context: Context
) -> str | None:
    moved = [
        other
        for other, _ in lost_columns(select.root(), context.catalog)
        if any(other is own for own in own_columns(select))
        and (other is column or _home_of(other, sources, context) is table)
    ]
    name = context.text(column)
    if len(sources) == 1 and len(moved) == len(own_columns(select)) and _reads_columns_only(select):
        sources[0].node.replace(context.table(table))
        for other in moved:
            other.replace(context.column(_real_name(other, table) or other.name))
        return f"Read from {table.name}, which has {name}, instead of {sources[0].node.name}."
    hops = only_route(sources, table, context)
    if not hops or detours(hops):
        return None
    if _repeats_counted_rows(select, hops, moved, len(sources)):
        if _filter_by_subquery(select, sources, hops, moved, context):
            return f"Looked up {name} in {table.name}, which has it."
        return None
    end = _extend(select, sources, hops, len(select.args.get("joins") or ()), context)
    for other in moved:
        other.replace(context.column(_real_name(other, table) or other.name, end))
    return f"Joined {table.name}, which has {name}."


def _reads_columns_only(select: exp.Select) -> bool:
    return not any(node is not select for node in select.find_all(exp.Star, exp.Select, exp.Count))


def _repeats_counted_rows(
    select: exp.Select, hops: list[Hop], moved: list[exp.Column], source_count: int
) -> bool:
    for call in counting_aggregates(select):
        columns = list(call.find_all(exp.Column))
        if columns and all(any(column is other for other in moved) for column in columns):
            if source_count > 1 or any(hop.repeats for hop in hops):
                return True
        elif any(hop.multiplies for hop in hops):
            return True
    return False


def _filter_by_subquery(
    select: exp.Select,
    sources: list[Source],
    hops: list[Hop],
    moved: list[exp.Column],
    context: Context,
) -> bool:
    """Move conditions on the far table into an IN, which cannot repeat rows as a join would."""
    where = select.args.get("where")
    far = {id(column) for column in moved}
    tests = [t for t in conjuncts(where and where.this) if far & set(map(id, t.walk()))]
    used = {id(column) for test in tests for column in test.find_all(exp.Column)}
    if used != far or any(len(hop.start_columns) > 1 for hop in hops):
        return False
    table = context.table_named(hops[-1].end)
    for column in moved:
        column.replace(context.column(_real_name(column, table) or column.name))
    tests_now = [t for t in conjuncts(where and where.this) if any(t is old for old in tests)]
    if len(tests_now) != len(tests):
        return False
    inner: exp.Expr = exp.and_(*tests)
    for hop in reversed(hops):
        source = source_at(sources, hop.start) if hop is hops[0] else None
        inner = lookup(context.column(hop.start_columns[0], source), hop, inner, context)
    rest = [t for t in conjuncts(where and where.this) if not any(t is old for old in tests)]
    select.set("where", exp.Where(this=exp.and_(*rest, inner)))
    return True
