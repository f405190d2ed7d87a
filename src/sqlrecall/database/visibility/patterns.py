"""Reads the settings `exclude` and `schemas` against a catalog."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from sqlrecall.errors import SettingsError
from sqlrecall.sql.catalog import Catalog, Table

Hidden = set[tuple[str, str | None]]  # a table's name, with a column or None for all of it
_AS_GLOB = str.maketrans({'"': "", "`": "", "[": "[[]", "?": "[?]"})


def in_schemas(catalog: Catalog, schemas: Sequence[str]) -> list[Table]:
    present = {_schema_of(table, catalog) for table in catalog.tables}
    for name in schemas:
        if name.casefold() not in present:
            raise SettingsError(f"The setting 'schemas' names '{name}', which has no tables.")
    wanted = {name.casefold() for name in schemas} or present
    return [table for table in catalog.tables if _schema_of(table, catalog) in wanted]


def excluded(pattern: str, catalog: Catalog) -> Hidden:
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
