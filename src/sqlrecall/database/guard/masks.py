"""Puts excluded columns out of a query's reach.

Each mention of a table with excluded columns becomes a subquery of its other columns. To the
engine those columns then do not exist: not for *, a whole row, a NATURAL join or an error's hint.
"""

from sqlglot import exp
from sqlglot.tokens import TokenType

from sqlrecall.database.guard.lexing import Edits
from sqlrecall.database.visibility import Visible
from sqlrecall.errors import QueryError, RefusedError
from sqlrecall.sql.catalog import Table
from sqlrecall.sql.dialects import quote
from sqlrecall.sql.parsing import Parsed
from sqlrecall.sql.quoted_strings import ROW_IDS


def mask_tables(parsed: Parsed, mentions: list[tuple[exp.Table, Table]], visible: Visible) -> Edits:
    edits: Edits = {}
    dialect = visible.catalog.dialect
    for node, table in mentions:
        if table.name not in visible.masked:
            continue
        source = ".".join(_text(parsed, part) for part in node.parts)
        columns = ", ".join(quote(column.name, dialect) for column in table.columns)
        alias = "" if node.alias else f" AS {_text(parsed, node.this)}"
        _erase(parsed, node.parts[0], node.this, edits)
        edits[_start(node.this)] = f"(SELECT {columns} FROM {source}){alias}"
        _adjust_columns(parsed, node, table, dialect, edits)
        if dialect == "postgres":
            _group_by_dependants(parsed, node, table, edits)
    return edits


def _start(name: exp.Expr) -> int:
    if "start" not in name.meta:
        raise RefusedError(f"Write the name {name.name} in quotes.")
    return name.meta["start"]


def _text(parsed: Parsed, name: exp.Expr) -> str:
    return parsed.sql[_start(name) : name.meta["end"] + 1]


def _erase(parsed: Parsed, first: exp.Expr, stop: exp.Expr, edits: Edits) -> None:
    span = range(_start(first), _start(stop))
    if span:
        edits.update({token.start: "" for token in parsed.tokens if token.start in span})


def _own_columns(node: exp.Table) -> list[exp.Column]:
    """The columns of the table's SELECT that may belong to it."""
    owners = ("", node.alias_or_name.casefold())
    select = node.find_ancestor(exp.Select)
    columns = select.find_all(exp.Column) if select else ()
    return [column for column in columns if column.table.casefold() in owners]


def _adjust_columns(
    parsed: Parsed, node: exp.Table, table: Table, dialect: str, edits: Edits
) -> None:
    for column in _own_columns(node):
        if dialect == "sqlite" and column.name.lower() in ROW_IDS and not table.column(column.name):
            # The rowid may be an excluded key, and a subquery would give NULL for it in silence.
            raise QueryError(f"no such column: {column.name}")
        if column.db:  # a subquery has no schema
            _erase(parsed, column.parts[0], column.args["table"], edits)


def _group_by_dependants(parsed: Parsed, node: exp.Table, table: Table, edits: Edits) -> None:
    """PostgreSQL lets GROUP BY a table's key stand for its other columns, but not a subquery's."""
    select = node.find_ancestor(exp.Select)
    group = select and select.args.get("group")
    if not select or not group or not table.primary_key:
        return
    own = _own_columns(node)
    terms = [_grouped_term(term, select) for term in group.expressions]
    grouped = {c.name.casefold() for c in own if any(c is term for term in terms)}
    if not all(key.casefold() in grouped for key in table.primary_key):
        return
    used = {column.name.casefold() for column in own}
    starred = "*" in used or any(isinstance(term, exp.Star) for term in select.expressions)
    owner = _text(parsed, node.args["alias"].this if node.alias else node.this)
    added = "".join(
        f" {owner}.{quote(column.name, 'postgres')},"
        for column in table.columns
        if (starred or column.name.casefold() in used) and column.type not in ("json", "xml")
    )
    inside = min(part.meta["start"] for part in group.walk() if "start" in part.meta)
    keywords = [t.start for t in parsed.tokens if t.token_type is TokenType.GROUP_BY]
    keyword = max(start for start in keywords if start < inside)
    edits[keyword] = edits.get(keyword, "GROUP BY") + added


def _grouped_term(term: exp.Expr, select: exp.Select) -> exp.Expr:
    if term.is_int and 0 < int(term.name) <= len(select.expressions):
        return select.expressions[int(term.name) - 1].unalias()
    return term
