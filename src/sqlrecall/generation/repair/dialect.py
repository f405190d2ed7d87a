"""Repairs of SQL that is right for some other engine."""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import lost_columns, origin, owners


def spell_names_as_stored(tree: exp.Expr, context: Context) -> Iterator[str]:
    """Give names their real letter case, which some engines insist on."""
    if context.catalog.dialect not in ("postgres", "mysql"):
        return
    changed = set()
    for node in tree.find_all(exp.Table, exp.Column):
        real: dict[str, str | None] = {}
        if isinstance(node, exp.Column) and (place := origin(node, context.catalog)):
            source = owners(node, context.catalog)[0]
            aliased = source.node.alias or not node.table
            table_name = context.table_named(place[0]).bare_name
            real = {"this": place[1], "table": None if aliased else table_name}
        elif isinstance(node, exp.Table) and (table := context.catalog.table(node.name, node.db)):
            real = {"this": table.bare_name, "db": table.schema}
        for part, name in real.items():
            written = node.args.get(part)
            if name and written and not _reads_as(written, name, context):
                node.set(part, context.identifier(name))
                changed.add(name)
    if changed:
        yield f"Spelt {', '.join(sorted(changed))} as the database does."


def _reads_as(written: exp.Identifier, name: str, context: Context) -> bool:
    folds = context.catalog.dialect == "postgres" and not written.quoted
    return name == (written.name.lower() if folds else written.name)


def unquote_text(tree: exp.Expr, context: Context) -> Iterator[str]:
    """Text in double quotes is a name to most engines."""
    for column, _ in lost_columns(tree, context.catalog):
        test = column.parent
        compared = isinstance(test, exp.Predicate) and test.this is not column
        if compared and not column.table and column.this.args.get("quoted"):
            column.replace(exp.Literal.string(column.name))
            yield f"Read \"{column.name}\" as the text '{column.name}'."


def enclose_union_branches(tree: exp.Expr, context: Context) -> Iterator[str]:
    """ORDER BY and LIMIT before a UNION are for that branch, and then so are those at its end."""
    for union in list(tree.find_all(exp.SetOperation)):
        if not isinstance(union.left, exp.Select) or not union.left.args.get("limit"):
            continue
        for clause in ("order", "limit"):
            if isinstance(union.right, exp.Select) and (last := union.args.get(clause)):
                union.right.set(clause, last.pop())
        for branch in (union.left, union.right):
            branch.replace(exp.select("*").from_(branch.subquery("branch")))
        yield f"Kept each ORDER BY and LIMIT to its own side of the {union.key.upper()}."
