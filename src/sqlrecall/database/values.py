"""A bounded sample of the short texts that a database holds, cached on disk."""

import threading
import time
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sqlrecall.database.cache import CacheFile, digest
from sqlrecall.database.deadline import Deadline
from sqlrecall.database.engines.base import Engine, Job
from sqlrecall.database.visibility import Visible
from sqlrecall.errors import QueryError
from sqlrecall.sql.catalog import Catalog, Table
from sqlrecall.sql.dialects import quote, table_sql

Values = Mapping[tuple[str, str], Sequence[str]]
_Texts = tuple[str, str, list[str]]  # a table, a column, and its values

MAX_VALUE_CHARACTERS = 100
MAX_ROWS_A_TABLE = 100_000
MIN_ROWS_A_TABLE = 1_000
MAX_CELLS = 5_000_000
MAX_VALUES_A_COLUMN = 25_000
MAX_VALUES = 500_000
VIEW_SHARE = 0.2  # of the time that a table is given
TOTAL_SECONDS = 30.0
# Where data changes all the time, rest this many times as long as the last reading took.
_REST = 20
_BATCH_ROWS = 1000
_TRIES = 3  # for a table that gives no row in time, which may be a passing stall


class ValueStore:
    def __init__(self, engine: Engine, cache_dir: Path) -> None:
        self._engine = engine
        self._cache = CacheFile(cache_dir, "values", engine.identity)
        self._lock = threading.Lock()
        self._values: Values = {}
        self._catalog: Catalog | None = None
        self._version = ""
        self._is_whole = True
        self._rest_until = 0.0

    def get(self, visible: Visible) -> Values:
        catalog = visible.catalog
        # While one thread refreshes the same catalog's values, the others use the old ones.
        if self._is_due(catalog) and self._lock.acquire(blocking=catalog is not self._catalog):
            try:
                if self._is_due(catalog):
                    self._refresh(visible)
            finally:
                self._lock.release()
        return self._values

    def keep_only(self, catalog: Catalog) -> None:
        """Delete the cache if it holds a column that this catalog lacks."""
        shown = {(table.name, column.name) for table in catalog.tables for column in table.columns}
        saved = self._cache.read()
        if saved and any((table, column) not in shown for table, column, _ in saved["columns"]):
            self._cache.remove()

    def _is_due(self, catalog: Catalog) -> bool:
        if catalog is not self._catalog:
            return True
        has_rested = time.monotonic() > self._rest_until
        return has_rested and (not self._is_whole or self._engine.data_version() != self._version)

    def _refresh(self, visible: Visible) -> None:
        catalog = visible.catalog
        started, version = time.monotonic(), self._engine.data_version()
        names = [(t.name, [c.name for c in t.columns]) for t in catalog.tables]
        key = digest(f"{version} {names} {sorted(visible.schema.views.items())}")
        saved = self._cache.read()
        if not saved or saved["key"] != key:
            saved = {"key": key, "columns": [], "tries": {t.name: _TRIES for t in catalog.tables}}
        if saved.get("tries"):
            columns, late = self._read(visible.sampled, saved["tries"])
            saved["columns"] = _within_budget(saved["columns"] + columns)
            saved["tries"] = {name: n - 1 for name in late if (n := saved["tries"][name]) > 1}
            self._cache.write(saved)
        values = {(table, column): texts for table, column, texts in saved["columns"]}
        if values != self._values or catalog is not self._catalog:
            self._values = values
        self._catalog, self._version, self._is_whole = catalog, version, not saved.get("tries")
        self._rest_until = time.monotonic() + _REST * (time.monotonic() - started)

    def _read(self, catalog: Catalog, names: Container[str]) -> tuple[list[_Texts], list[str]]:
        """The texts of the tables named, and the tables that gave no row in their time."""
        width = sum(c.kind == "text" for table in catalog.tables for c in table.columns)
        rows = min(max(MAX_CELLS // max(width, 1), MIN_ROWS_A_TABLE), MAX_ROWS_A_TABLE)
        total, found, late = Deadline(TOTAL_SECONDS), [], []
        with self._engine.held_open():
            # A view can be slow to give even its first row, so views come last.
            for table in sorted(catalog.tables, key=lambda table: table.is_view):
                if table.name not in names or total.passed():
                    continue
                seconds = self._engine.sample_seconds * (VIEW_SHARE if table.is_view else 1)
                counts = self._count(table, rows, deadline := Deadline(seconds))
                if deadline.passed() and not table.is_view and not any(counts.values()):
                    late.append(table.name)
                for column, counter in counts.items():
                    if texts := [text for text, _ in counter.most_common() if _is_short_text(text)]:
                        found.append((table.name, column, texts[:MAX_VALUES_A_COLUMN]))
        return found, late

    def _count(self, table: Table, limit: int, deadline: Deadline) -> dict[str, Counter[str]]:
        """How often each text occurs in a sample of the table, as far as time allows."""
        engine, length = self._engine, MAX_VALUE_CHARACTERS + 1
        terms = {
            column.name: term
            for column in table.columns
            if (term := engine.text_prefix(column, quote(column.name, engine.dialect), length))
        }
        counts: dict[str, Counter[str]] = {name: Counter() for name in terms}
        if not terms:
            return counts
        source = f"{table_sql(table, engine.dialect)} {engine.sample_clause(table, limit)}"
        sql = engine.first_rows(f"SELECT {', '.join(terms.values())} FROM {source}", limit)
        with suppress(QueryError), engine.execute(Job(sql, deadline, limit + 1, 1)) as (_, cursor):
            rows = islice(cursor, limit + 1)
            while not deadline.passed() and (batch := list(islice(rows, _BATCH_ROWS))):
                for counter, cells in zip(counts.values(), zip(*batch, strict=True), strict=True):
                    counter.update(cells)
        return counts


def _is_short_text(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_VALUE_CHARACTERS and bool(value.strip())


def _within_budget(columns: list[_Texts]) -> list[_Texts]:
    """With the longest lists cut to one length, so that all of them fit."""
    budget = MAX_VALUES
    for index, size in enumerate(sorted(len(texts) for _, _, texts in columns)):
        share = budget // (len(columns) - index)
        if size > share:
            return [(table, column, texts[:share]) for table, column, texts in columns]
        budget -= size
    return columns
