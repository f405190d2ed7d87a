"""Repairs of table and column names."""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import (
    Source,
    conjuncts,
    cte_named,
    lost_columns,
    names_a_result,
    origin,
    own_columns,
    owners,
    sources_of,
)
from sqlrecall.generation.repair import spelling


def correct_table_names(tree: exp.Expr, context: Context) -> Iterator[str]:
    for node in list(tree.find_all(exp.Table)):
        if not isinstance(node.this, exp.Identifier) or cte_named(node):
            continue
        if context.catalog.table(node.name, node.db):
            continue
        # A wrong schema may be a table that the guard keeps out, not a slip.
        table = None if node.db else spelling.table_like(node.name, context.catalog.tables)
        if table:
            yield f"Read the table {node.name} as {table.name}."
            real = context.table(table)
            for column in tree.find_all(exp.Column):
                if not node.alias and column.table.casefold() == node.name.casefold():
                    column.set("table", real.this.copy())
            node.set("this", real.this)
            node.set("db", real.args.get("db"))


def correct_columns(tree: exp.Expr, context: Context) -> Iterator[str]:
    """Find each lost column among the tables that its query already reads."""
    likenesses = (spelling.same_words, spelling.same_but_for_table)
    yield from _point_lost_columns(tree, context, likenesses)


def guess_columns(tree: exp.Expr, context: Context) -> Iterator[str]:
    """The same on weaker likeness, for names that no joinable table has either."""
    yield from _point_lost_columns(tree, context, (spelling.mistyped, spelling.shortened))


def _point_lost_columns(
    tree: exp.Expr, context: Context, likenesses: tuple[spelling.Likeness, ...]
) -> Iterator[str]:
    for column, select in lost_columns(tree, context.catalog):
        sources = sources_of(select, context.catalog)
        named = [s for s in sources if s.alias.casefold() == column.table.casefold()]
        if column.table and not named and (table := context.catalog.table(column.table)):
            named = [source for source in sources if source.table is table]
            if not named and table.column(column.name):
                continue  # the column is right and its table is missing
        for group in (named, sources):
            if readings := _readings(column.name, group, likenesses):
                break
        if readings and _all_equal(readings, select, context):
            fixed = context.column(readings[0][1], readings[0][0])
            if len(sources) == 1 and not column.table:
                fixed.set("table", None)
            if not _compares_with_itself(column, fixed):
                yield f"Read {context.text(column)} as {context.text(fixed)}."
                column.replace(fixed)


def _readings(
    name: str, sources: list[Source], likenesses: tuple[spelling.Likeness, ...]
) -> list[tuple[Source, str]]:
    if exact := [(s, name) for s in sources if s.columns and s.has(name)]:
        return exact
    for likeness in likenesses:
        if found := [
            (source, real)
            for source in sources
            if source.table
            for real in spelling.columns_like(name, source.table, likeness)
        ]:
            return found
    return []


def _compares_with_itself(column: exp.Column, fixed: exp.Column) -> bool:
    if not isinstance(column.parent, exp.EQ):
        return False
    other = column.parent.right if column.parent.left is column else column.parent.left
    if not isinstance(other, exp.Column):
        return False
    same_table = other.table.casefold() == fixed.table.casefold()
    in_join = isinstance(column.find_ancestor(exp.Join, exp.Select), exp.Join)
    return same_table and (in_join or other.name.casefold() == fixed.name.casefold())


def _all_equal(readings: list[tuple[Source, str]], select: exp.Select, context: Context) -> bool:
    """Whether the query's inner joins make these columns equal, so that any of them will do."""
    pairs = [
        {(side.table.casefold(), side.name.casefold()) for side in (test.left, test.right)}
        for join in select.args.get("joins") or ()
        if not join.side
        for test in conjuncts(join.args.get("on"))
        if isinstance(test, exp.EQ)
        and isinstance(test.left, exp.Column)
        and isinstance(test.right, exp.Column)
    ]
    wanted = [(source.alias.casefold(), name.casefold()) for source, name in readings]
    equal = {wanted[0]}
    for _ in pairs:
        equal = equal.union(*(pair for pair in pairs if pair & equal))
    return equal.issuperset(wanted)


def qualify_ambiguous_columns(tree: exp.Expr, context: Context) -> Iterator[str]:
    for select in tree.find_all(exp.Select):
        if any(join.args.get("using") or join.method for join in select.args.get("joins") or ()):
            continue
        for column in own_columns(select):
            found = [source for source in owners(column, context.catalog) if source.columns]
            in_order = isinstance(column.parent, exp.Ordered) and names_a_result(column)
            if len(found) < 2 or column.table or in_order:
                continue
            if source := _meant_source(column, found, select, context):
                column.set("table", source.qualifier())
                yield f"Read {column.name} as {context.text(column)}."


def _meant_source(
    column: exp.Column, found: list[Source], select: exp.Select, context: Context
) -> Source | None:
    if _all_equal([(source, column.name) for source in found], select, context):
        return found[0]
    # The same name may be written in full elsewhere, say in GROUP BY.
    joined = {id(c) for join in select.args.get("joins") or () for c in join.find_all(exp.Column)}
    twins = [c for c in own_columns(select) if c.name.casefold() == column.name.casefold()]
    spelt = {c.table.casefold() for c in twins if c.table and id(c) not in joined}
    if len(spelt) == 1:
        return next((source for source in found if source.alias.casefold() in spelt), None)
    # Otherwise one that only serves to join is not what people ask for.
    keys = {origin(c, context.catalog) for c in twins if c.table and id(c) in joined}
    tables = {key[0] for key in keys if key}
    rest = [source for source in found if not source.table or source.table.name not in tables]
    return rest[0] if len(rest) == 1 else None
