"""Repairs of SQL that is right for some other engine."""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.database.dialects import render
from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import lost_columns, origin, owners

_DATE_PARTS = {"YEAR": "%Y", "MONTH": "%m", "DAY": "%d", "HOUR": "%H", "MINUTE": "%M"}
_PART_FUNCTIONS = (exp.Year, exp.Month, exp.Day)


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


def rewrite_for_sqlite(tree: exp.Expr, context: Context) -> Iterator[str]:
    """Common forms that SQLite lacks and that sqlglot does not translate."""
    if context.catalog.dialect != "sqlite":
        return
    for node in reversed(list(tree.walk())):
        if fixed := _date_part(node) or _quantified(node) or _now(node):
            before = render(node, "")
            node.replace(fixed)
            yield f"Wrote {before} as {context.text(fixed)}."


def _date_part(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Extract):
        part, moment = node.name.upper(), node.expression
    elif isinstance(node, _PART_FUNCTIONS):
        part, moment = node.key.upper(), node.this
    else:
        return None
    if part not in _DATE_PARTS:
        return None
    digits = exp.Anonymous(this="STRFTIME", expressions=[exp.convert(_DATE_PARTS[part]), moment])
    return exp.cast(digits, "int")


def _now(node: exp.Expr) -> exp.Expr | None:
    name = node.name.upper() if isinstance(node, exp.Anonymous) else ""
    if name in ("NOW", "GETDATE"):
        return exp.CurrentTimestamp()
    return exp.CurrentDate() if name == "CURDATE" else None


def _quantified(node: exp.Expr) -> exp.Expr | None:
    """x > ALL (...) as NOT EXISTS, which agrees with it on empty subqueries too."""
    if not isinstance(node, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.EQ | exp.NEQ):
        return None
    quantifier = node.expression
    if not isinstance(quantifier, exp.All | exp.Any):
        return None
    query = quantifier.this.unnest().copy()
    if not isinstance(query, exp.Select) or len(query.expressions) != 1:
        return None
    query.set("expressions", [exp.alias_(query.expressions[0].unalias(), "_each")])
    test = type(node)(this=node.this.copy(), expression=exp.column("_each"))
    rows = exp.select("1").from_(query.subquery())
    if isinstance(quantifier, exp.Any):
        return exp.Exists(this=rows.where(test))
    return exp.Exists(this=rows.where(exp.paren(test).is_(exp.true()).not_())).not_()
