"""Works out what is kept with an example."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from sqlrecall.question.skeletons import template_and_skeleton
from sqlrecall.sql.catalog import Catalog, Table
from sqlrecall.types import Linked, Outline


def with_question(outline: Outline, linked: Linked) -> Outline:
    """The whole outline, from a query's half of it."""
    return replace(
        outline, question_skeleton=linked.skeleton, keywords=linked.keywords, hints=linked.hints
    )


def query_outline(tree: exp.Expr, catalog: Catalog) -> Outline:
    """The half that comes from the SQL, which all wordings of one question share."""
    template, skeleton = template_and_skeleton(tree)
    nodes = list(tree.dfs())
    ctes = {node.alias.casefold() for node in nodes if isinstance(node, exp.CTE)}
    tables = [_table(node, catalog, ctes) for node in nodes if isinstance(node, exp.Table)]
    joins = [join for node in nodes for join in _joins(node, catalog, ctes)]
    return Outline(
        sql_skeleton=skeleton,
        sql_template=template,
        literals=tuple(node.name for node in nodes if isinstance(node, exp.Literal)),
        tables=tuple(dict.fromkeys(table.name for table in tables if table)),
        joins=tuple(dict.fromkeys(joins)),
    )


def _table(node: exp.Expr, catalog: Catalog, ctes: set[str]) -> Table | None:
    if not isinstance(node, exp.Table) or (not node.db and node.name.casefold() in ctes):
        return None
    return catalog.table(node.name, node.db or None)


def _joins(node: exp.Expr, catalog: Catalog, ctes: set[str]) -> Iterator[str]:
    """The pairs of columns that a node equates, if they are of different sources."""
    pairs = []
    if isinstance(node, exp.EQ):
        left, right = node.left, node.right
        if isinstance(left, exp.Column) and isinstance(right, exp.Column):
            pairs.append([_owner(c, c.table, c.name, catalog, ctes) for c in (left, right)])
    elif isinstance(node, exp.Join):
        for name in node.args.get("using") or ():
            qualifiers = ("", node.this.alias_or_name)
            pairs.append([_owner(node, each, name.name, catalog, ctes) for each in qualifiers])
    for one, other in pairs:
        if one and other and one[0] is not other[0]:
            yield "=".join(sorted((one[1], other[1])))


def _owner(
    node: exp.Expr, qualifier: str, name: str, catalog: Catalog, ctes: set[str]
) -> tuple[exp.Expr, str] | None:
    """The source that a column comes from, and the column as "table.column"."""
    select = node.parent_select
    while select:
        clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
        for source in (clause.this for clause in clauses if clause):
            if qualifier and source.alias_or_name.casefold() != qualifier.casefold():
                continue
            table = _table(source, catalog, ctes)
            if table and (column := table.column(name)):
                return source, f"{table.name}.{column.name}"
            if qualifier:
                return None
        select = select.parent_select
    return None
