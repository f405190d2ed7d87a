"""Which tables a column of a query can see. Unlike sqlglot's optimizer, this tolerates faults."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from sqlrecall.sql.catalog import Catalog, Table
from sqlrecall.types import Place

_PSEUDO_COLUMNS = {"rowid", "oid", "_rowid_"}


@dataclass(frozen=True, eq=False)
class Source:
    """One entry of a FROM clause."""

    node: exp.Expr
    table: Table | None  # None for a subquery, a CTE or a function
    columns: frozenset[str] | None  # casefolded; None where we cannot tell

    @property
    def alias(self) -> str:
        return self.node.alias_or_name

    def has(self, column: str) -> bool:
        return self.columns is None or column.casefold() in self.columns

    def qualifier(self) -> exp.Identifier | None:
        alias = self.node.args.get("alias")
        name = alias.this if alias else self.node.this
        return name.copy() if isinstance(name, exp.Identifier) else None


def sources_of(select: exp.Select, catalog: Catalog) -> list[Source]:
    clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
    nodes = [clause.this for clause in clauses if clause] + list(select.args.get("laterals") or ())
    return [_source(node, catalog) for node in nodes]


def cte_named(table: exp.Table) -> exp.CTE | None:
    if table.db:
        return None
    ctes = table.root().find_all(exp.CTE)
    return next((cte for cte in ctes if cte.alias.casefold() == table.name.casefold()), None)


def _source(node: exp.Expr, catalog: Catalog) -> Source:
    query = node
    if isinstance(node, exp.Table):
        if cte := cte_named(node):
            query = cte
        elif not node.alias_column_names and (table := catalog.table(node.name, node.db)):
            return Source(node, table, frozenset(c.name.casefold() for c in table.columns))
    names = node.alias_column_names or query.alias_column_names
    if not names and isinstance(query.this, exp.Query):
        names = query.this.named_selects
    known = names and "*" not in names
    return Source(node, None, frozenset(name.casefold() for name in names) if known else None)


def select_of(column: exp.Column) -> exp.Select | None:
    """The SELECT that a column is part of; None in the ORDER BY of a UNION."""
    query = column.find_ancestor(exp.Select, exp.SetOperation)
    return query if isinstance(query, exp.Select) else None


def visible_sources(select: exp.Select, catalog: Catalog) -> Iterator[list[Source]]:
    """The select's own sources, then those of each query that it is correlated with."""
    yield sources_of(select, catalog)
    node: exp.Expr = select
    sealed = False  # a CTE or a subquery in FROM does not see the query that it is a source of
    while parent := node.parent:
        in_from = isinstance(parent, exp.From | exp.Join) and node.arg_key == "this"
        sealed |= isinstance(parent, exp.CTE) or (in_from and isinstance(node, exp.Subquery))
        if isinstance(parent, exp.Select):
            if not sealed:
                yield sources_of(parent, catalog)
            sealed = False
        node = parent


def owners(column: exp.Column, catalog: Catalog) -> list[Source]:
    """The sources that a column may be read from: none is a fault, several an ambiguity."""
    select = select_of(column)
    for sources in visible_sources(select, catalog) if select else ():
        if column.table:
            sources = [s for s in sources if s.alias.casefold() == column.table.casefold()]
        if found := [s for s in sources if column.is_star or s.has(column.name)]:
            return found
    return []


def origin(node: exp.Expr | None, catalog: Catalog) -> Place | None:
    """The catalog's table and column, if the node is plainly one column of one table."""
    if not isinstance(node, exp.Column):
        return None
    match owners(node, catalog):
        case [Source(table=Table() as table)] if column := table.column(node.name):
            return table.name, column.name
    return None


def names_a_result(column: exp.Column) -> bool:
    """Whether the column refers to an alias given in the select list, not to a table's column."""
    select = select_of(column)
    if column.table or select is None:
        return not column.table
    return any(
        isinstance(item, exp.Alias)
        and item.alias.casefold() == column.name.casefold()
        and not any(inner is column for inner in item.find_all(exp.Column))
        for item in select.expressions
    )


def lost_columns(tree: exp.Expr, catalog: Catalog) -> Iterator[tuple[exp.Column, exp.Select]]:
    """Each column that no visible table has, with its SELECT. The tree may change in between."""
    for column in list(tree.find_all(exp.Column)):
        select = select_of(column)
        if (
            select
            and column.root() is tree
            and column.name.casefold() not in _PSEUDO_COLUMNS
            and not names_a_result(column)
            and not owners(column, catalog)
        ):
            yield column, select


def own_columns(select: exp.Select) -> list[exp.Column]:
    return [column for column in select.find_all(exp.Column) if select_of(column) is select]


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    if condition is None:
        return []
    return list(condition.flatten(unnest=False)) if isinstance(condition, exp.And) else [condition]
