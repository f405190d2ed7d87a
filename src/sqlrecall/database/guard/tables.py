"""Allows only the catalog's tables, telling them from a query's own CTEs as the engine would."""

import string
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.database.visibility import Visible
from sqlrecall.errors import QueryError
from sqlrecall.sql.catalog import Table

# Engines fold the case of ASCII letters only.
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def resolve_tables(nodes: list[exp.Table], visible: Visible) -> list[tuple[exp.Table, Table]]:
    """Each mention of a stored table, with that table."""
    dialect, found = visible.catalog.dialect, []
    for node in nodes:
        if isinstance(node.this, exp.Func) or node.args.get("rows_from"):
            continue  # checked as a function
        if not all(isinstance(part, exp.Identifier) for part in node.parts):
            raise _no_such_table(node)
        *owners, name = (_spelling(part, dialect) for part in node.parts)
        if not owners and name in _ctes_in_reach(node, dialect):
            continue
        if dialect == "mysql" and not owners and name.lower() == "dual" and not node.this.quoted:
            continue
        table = _stored_table(owners, name, visible)
        if table is None:
            raise _no_such_table(node)
        found.append((node, table))
    return found


def _no_such_table(node: exp.Table) -> QueryError:
    # An excluded table gets the same words as one that does not exist.
    return QueryError(f"no such table: {'.'.join(part.name for part in node.parts)}")


def _spelling(name: exp.Expr, dialect: str) -> str:
    """A name as the engine compares it."""
    is_exact = dialect == "mysql" or (dialect == "postgres" and name.args.get("quoted"))
    return name.name if is_exact else name.name.translate(_LOWER)


def _ctes_in_reach(node: exp.Expr, dialect: str) -> Iterator[str]:
    """The CTEs that surely hide a table of their name at this place."""
    child, is_later_branch = node, False
    while parent := child.parent:
        ctes: list[exp.Expr] = []
        if isinstance(parent, exp.With) and child.arg_key == "expressions":
            if dialect == "sqlite" or (dialect == "postgres" and parent.recursive):
                ctes = parent.expressions
            else:
                # A CTE sees those before it, and itself only in the step of a recursion.
                sees_itself = bool(parent.recursive and is_later_branch)
                ctes = parent.expressions[: (child.index or 0) + sees_itself]
        elif (with_ := parent.args.get("with_")) and with_ is not child:
            ctes = with_.expressions
        if isinstance(parent, exp.CTE):
            is_later_branch = isinstance(child, exp.Union) and _is_within(node, child.expression)
        yield from (_spelling(cte.args["alias"].this, dialect) for cte in ctes)
        child = parent


def _is_within(node: exp.Expr | None, ancestor: exp.Expr) -> bool:
    while node is not None and node is not ancestor:
        node = node.parent
    return node is not None


def _stored_table(owners: list[str], name: str, visible: Visible) -> Table | None:
    whole = visible.schema.catalog
    if len(owners) == 2 and owners[0].casefold() == visible.schema.catalog_name.casefold():
        owners = owners[1:]
    if whole.dialect == "duckdb" and owners == [visible.schema.catalog_name.translate(_LOWER)]:
        owners = []
    if len(owners) > 1:
        return None
    if not owners and whole.dialect == "postgres" and name.startswith("pg_"):
        return None  # the system's own tables come first on every search path
    # Look among all tables, since the engine will find an excluded one before a later namesake.
    for owner in owners or visible.schema.search_path or [whole.default_schema or ""]:
        table = whole.table(name, owner)
        if table is None or table.bare_name.casefold() != name.casefold():
            continue
        spelled = (table.schema or whole.default_schema, table.bare_name)
        if whole.dialect != "postgres" or spelled == (owner, name):
            shown = visible.catalog.table(table.name)
            return shown if shown and shown.name == table.name else None
    return None
