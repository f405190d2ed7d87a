"""Queries as programs sent them: many ask nothing, and their names depend on the session."""

from collections.abc import Sequence

from sqlglot import exp
from sqlglot.optimizer.scope import traverse_scope

from sqlrecall.database import Database
from sqlrecall.errors import InputError, QueryError
from sqlrecall.sql.parsing import parse_query

TRIVIAL = "queries that read none of your data, such as SELECT 1"
_SYSTEM_SCHEMAS = {"pg_catalog", "information_schema", "performance_schema", "mysql", "sys"}


def is_trivial(sql: str, dialect: str) -> bool:
    """Whether it is a driver's or a pool's: it gives constants, or reads only system tables."""
    try:
        tree = parse_query(sql, dialect).tree
    except QueryError:
        return False
    if all(isinstance(selected.unalias(), exp.Literal) for selected in tree.selects):
        return True
    return all(
        table.db.lower() in _SYSTEM_SCHEMAS
        or (not table.db and table.name.lower().startswith(("pg_", "sqlite_")))
        or table.name.lower() == "dual"
        for table in _stored_tables(tree)
    )


def on_search_path(sql: str, path: Sequence[str], dialect: str, database: Database) -> str:
    """The query with the schema written before each table that is not in the default one."""
    tables = _stored_tables(parse_query(sql, dialect).tree)
    bare = {table.this.meta["start"]: table.name for table in tables if not table.db}
    for start, name in sorted(bare.items(), reverse=True):
        if schema := _schema_of(name, path, database):
            sql = f"{sql[:start]}{database.quote(schema)}.{sql[start:]}"
    return sql


def _stored_tables(tree: exp.Expr) -> list[exp.Table]:
    return [
        table
        for scope in traverse_scope(tree)
        for table in scope.tables
        if isinstance(table.this, exp.Identifier)
        and (table.db or table.name.lower() not in map(str.lower, scope.cte_sources))
    ]


def _schema_of(name: str, path: Sequence[str], database: Database) -> str | None:
    catalog = database.catalog
    known = {table.schema or catalog.default_schema for table in catalog.tables}
    hidden = {table.casefold() for table, column in database.hidden if column is None}
    for schema in path:
        # A table that we cannot see may be the one that was meant, and a later namesake is not.
        if schema not in known or f"{schema}.{name}".casefold() in hidden:
            break
        if table := catalog.table(name, schema):
            return table.schema
    raise InputError(f"It ran with the search path {', '.join(path)}, where '{name}' is not found.")
