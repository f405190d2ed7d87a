"""What is left of a schema once the user's choice of schemas and exclusions is applied."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokens import TokenType

from sqlrecall.database.engines.base import Schema
from sqlrecall.database.vocabulary import harmless_functions
from sqlrecall.errors import QueryError, SettingsError
from sqlrecall.settings import Settings
from sqlrecall.sql.catalog import Catalog, Table
from sqlrecall.sql.parsing import dialect_named, parse_query
from sqlrecall.sql.quoted_strings import ROW_IDS

Hidden = set[tuple[str, str | None]]  # a table's name, with a column or None for all of it
_AS_GLOB = str.maketrans({'"': "", "`": "", "[": "[[]", "?": "[?]"})


@dataclass(frozen=True, eq=False)
class Visible:
    schema: Schema
    catalog: Catalog
    hidden: tuple[tuple[str, str | None], ...]
    masked: frozenset[str]  # the catalog's tables that have hidden columns
    allowed_functions: frozenset[str]  # by the user
    functions: frozenset[str]  # those, and the harmless ones


def restrict(schema: Schema, settings: Settings) -> Visible:
    whole = schema.catalog
    hidden = {found for pattern in settings.exclude for found in _excluded(pattern, whole)}
    while hidden and (more := set(_showing_hidden(schema, hidden)) - hidden):
        hidden |= more
    tables = {
        table.name: _without_hidden(table, hidden)
        for table in _in_schemas(whole, settings.schemas)
        if (table.name, None) not in hidden
    }

    def shows(table: str, columns: tuple[str, ...]) -> bool:
        return table in tables and all(tables[table].column(name) for name in columns)

    keys = [
        k for k in whole.keys if shows(k.table, k.columns) and shows(k.target, k.target_columns)
    ]
    allowed = frozenset(name.lower() for name in settings.allow_functions)
    return Visible(
        schema,
        dataclasses.replace(whole, tables=tuple(tables.values()), keys=tuple(keys)),
        tuple(sorted(hidden, key=str)),
        frozenset(table for table, _ in hidden if table in tables),
        allowed,
        allowed | harmless_functions(whole.dialect),
    )


def _in_schemas(catalog: Catalog, schemas: Sequence[str]) -> list[Table]:
    present = {_schema_of(table, catalog) for table in catalog.tables}
    for name in schemas:
        if name.casefold() not in present:
            raise SettingsError(f"The setting 'schemas' names '{name}', which has no tables.")
    wanted = {name.casefold() for name in schemas} or present
    return [table for table in catalog.tables if _schema_of(table, catalog) in wanted]


def _without_hidden(table: Table, hidden: Hidden) -> Table:
    columns = tuple(c for c in table.columns if (table.name, c.name) not in hidden)
    key_is_hidden = any((table.name, name) in hidden for name in table.primary_key)
    return dataclasses.replace(
        table, columns=columns, primary_key=() if key_is_hidden else table.primary_key
    )


def _excluded(pattern: str, catalog: Catalog) -> Hidden:
    # Only * is special, and names may be written in quotes.
    plain = pattern.casefold().translate(_AS_GLOB)
    # Any dot may be the one before the column, since names can hold dots too.
    splits = [(plain[:at], plain[at + 1 :]) for at, char in enumerate(plain) if char == "."]
    found: Hidden = set()
    for table in catalog.tables:
        if _is_named(table, plain, catalog):
            found.add((table.name, None))
        for owner, name in splits:
            if _is_named(table, owner.removeprefix("*."), catalog):
                columns = (c.name for c in table.columns if fnmatchcase(c.name.casefold(), name))
                found.update((table.name, column) for column in columns)
    if not found:
        raise SettingsError(
            f"The exclusion '{pattern}' matches no table or column, so it would hide nothing. "
            "Write table, table.column or *.column."
        )
    return found


def _is_named(table: Table, pattern: str, catalog: Catalog) -> bool:
    bare, (owner, _, name) = table.bare_name.casefold(), pattern.partition(".")
    # Without a schema's name, `*.email` is every email column and no table.
    in_schema = owner != "*" and fnmatchcase(_schema_of(table, catalog), owner)
    return (in_schema and fnmatchcase(bare, name)) or fnmatchcase(bare, pattern)


def _schema_of(table: Table, catalog: Catalog) -> str:
    return (table.schema or catalog.default_schema or "").casefold()


def _showing_hidden(schema: Schema, hidden: Hidden) -> Iterator[tuple[str, str | None]]:
    """The views and computed columns that may show what is hidden, and tables with nothing left."""
    catalog = schema.catalog
    columns: dict[str, set[str]] = {table.bare_name.casefold(): set() for table in catalog.tables}
    gone = set()
    for table in catalog.tables:
        own = {c.name.casefold() for c in table.columns if (table.name, c.name) in hidden}
        # A view's own search path is unknown, so namesakes in all schemas count as one.
        columns[table.bare_name.casefold()] |= own
        if (table.name, None) in hidden or len(own) == len(table.columns):
            gone.add(table.bare_name.casefold())
            yield table.name, None
        for column in table.columns if own else ():
            formula = schema.formulas.get((table.name, column.name))
            if formula is not None and _mentions(formula, own, catalog.dialect):
                yield table.name, column.name
    for name, query in schema.views.items():
        if (name, None) not in hidden and _may_show(query, gone, columns, schema):
            yield name, None


def _mentions(formula: str, names: set[str], dialect: str) -> bool:
    try:
        tokens = dialect_named(dialect).tokenize(formula)
    except SqlglotError:
        return True
    return not tokens or any(token.text.casefold() in names for token in tokens)


def _may_show(query: str, gone: set[str], columns: dict[str, set[str]], schema: Schema) -> bool:
    """Whether a view's query may read anything hidden. In doubt, it may."""
    try:
        parsed = parse_query(query, schema.catalog.dialect)
    except QueryError:
        return True
    words = {t.text.casefold() for t in parsed.tokens if t.token_type is not TokenType.STRING}
    functions = harmless_functions(schema.catalog.dialect)
    calls = {call.name.lower() for call in parsed.tree.find_all(exp.Anonymous)}
    if calls - functions or words & schema.user_functions:
        return True
    ctes = {cte.alias.casefold() for cte in parsed.tree.find_all(exp.CTE)}
    for node in parsed.tree.find_all(exp.Table):
        name = node.name.casefold()
        if name in gone or (name and name not in columns and name not in ctes):
            return True
        if columns.get(name) and (words & (columns[name] | ROW_IDS) or _reads_all_of(node)):
            return True
    return False


def _reads_all_of(table: exp.Table) -> bool:
    """Whether a query can read columns of this table without naming them."""
    name = table.alias_or_name.casefold()
    for node in table.root().walk():
        if isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count):
            owner = node.parent.table if isinstance(node.parent, exp.Column) else name
            if owner.casefold() == name:
                return True
        elif (
            (isinstance(node, exp.Column) and node.name.casefold() == name)
            or (isinstance(node, exp.Join) and node.method)
            or isinstance(node, exp.Columns | exp.PositionalColumn | exp.Pivot)
        ):
            return True
    return bool(table.alias_column_names)
