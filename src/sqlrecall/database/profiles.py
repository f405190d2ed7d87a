"""What a column's data shows and its type does not: learned on first need, and remembered."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import date
from typing import Any, TypeVar

from sqlrecall.database.engines.base import Engine
from sqlrecall.database.results import Result
from sqlrecall.database.time_formats import declared_format, sampled_format, year_of
from sqlrecall.errors import QueryError
from sqlrecall.sql.catalog import Catalog, Column, Table
from sqlrecall.sql.dialects import quote, table_sql
from sqlrecall.sql.times import TimeFormat, TimeRange
from sqlrecall.types import Row

T = TypeVar("T")

SAMPLE_SECONDS = 3.0
SAMPLE_ROWS = 20_000
SAMPLE_VALUES = 1_000


class Profiles:
    """Every reading passes the guard. It is remembered until the schema or the data changes."""

    def __init__(
        self, engine: Engine, catalog: Callable[[], Catalog], run: Callable[..., Result]
    ) -> None:
        self._engine, self._catalog, self._run = engine, catalog, run
        self._known: tuple[object, dict[Hashable, Any]] = None, {}

    def time_format(self, table: str, column: str, is_time: bool = False) -> TimeFormat | None:
        found = self._catalog().table(table)
        known = found.column(column) if found else None
        if not found or not known:
            return None
        if declared := declared_format(known, self._engine.dialect):
            return declared
        if known.kind not in ("text", "number", "time"):
            return None
        try:
            return self._remembered(
                ("format", found.name, known.name, is_time),
                lambda: sampled_format(known, self._sample(found, known), is_time),
            )
        except QueryError:
            return None

    def span(self, table: str, column: str, format: TimeFormat) -> TimeRange | None:
        """Whole years that hold all of a column's instants, with room for those to come."""
        found = self._catalog().table(table)
        known = found.column(column) if found else None
        assert found and known
        ends = self._remembered(("ends", table, column), lambda: self._ends(found, known, format))
        years = [year_of(value, format) for value in ends]
        if not years or not 1900 < min(years) <= max(years) < 2200:
            return None
        return TimeRange(date(min(years) - 1, 12, 30), date(max(years) + 2, 1, 3))

    def finds_a_row(self, sql: str) -> bool:
        """Whether one of our own queries gives any row, as proof of something about the data."""
        return self.first_row(self._engine.first_rows(sql, 1)) is not None

    def first_row(self, sql: str) -> Row | None:
        """Of one of our own queries. It is remembered until the data may have changed."""
        return self._remembered(
            sql, lambda: next(iter(self._run(sql, timeout=SAMPLE_SECONDS).rows), None)
        )

    def _remembered(self, key: Hashable, read: Callable[[], T]) -> T:
        version = self._catalog(), self._engine.data_version()
        known = self._known
        if known[0] != version:
            known = self._known = version, {}
        if key not in known[1]:
            known[1][key] = read()
        return known[1][key]

    def _sample(self, table: Table, column: Column) -> list[Any]:
        """Some of a column's values, with its least and greatest, where a second format shows."""
        engine = self._engine
        name, source = quote(column.name, engine.dialect), table_sql(table, engine.dialect)
        rows = engine.first_rows(
            f"SELECT {name} FROM {source} WHERE {name} IS NOT NULL", SAMPLE_ROWS
        )
        value = engine.text_prefix(column, name, 40) or name
        sql = engine.first_rows(f"SELECT DISTINCT {value} FROM ({rows}) AS s", SAMPLE_VALUES)
        values = [v for (v,) in self._run(sql, max_rows=SAMPLE_VALUES, timeout=SAMPLE_SECONDS).rows]
        if sampled_format(column, values, is_time=True):
            with suppress(QueryError):  # a table too large for this is judged by the sample alone
                values += self._ends(table, column)
        return values

    def _ends(self, table: Table, column: Column, format: TimeFormat | None = None) -> list[Any]:
        dialect = self._engine.dialect
        name = quote(column.name, dialect)
        if format and format.has_blanks:
            name = f"NULLIF({name}, '')" if format.storage == "text" else f"NULLIF({name}, 0)"
        sql = f"SELECT MIN({name}), MAX({name}) FROM {table_sql(table, dialect)}"
        ends = self._run(sql, max_rows=1, timeout=SAMPLE_SECONDS).rows[0]
        return [value for value in ends if value is not None]
