"""A bounded sample of the short texts that a database holds, cached on disk."""

import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sqlrecall.database.cache import CacheFile, digest
from sqlrecall.database.catalog import Catalog, Table
from sqlrecall.database.deadline import Deadline
from sqlrecall.database.dialects import quote, table_sql
from sqlrecall.database.engines.base import Engine, Job
from sqlrecall.errors import QueryError

Values = Mapping[tuple[str, str], Sequence[str]]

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


class ValueStore:
    def __init__(self, engine: Engine, cache_dir: Path) -> None:
        self._engine = engine
        self._cache = CacheFile(cache_dir, "values", engine.identity)
        self._lock = threading.Lock()
        self._values: Values = {}
        self._catalog: Catalog | None = None
        self._version = ""
        self._rest_until = 0.0

    def get(self, catalog: Catalog) -> Values:
        # While one thread refreshes the same catalog's values, the others use the old ones.
        if self._is_due(catalog) and self._lock.acquire(blocking=catalog is not self._catalog):
            try:
                if self._is_due(catalog):
                    self._refresh(catalog)
            finally:
                self._lock.release()
        return self._values

    def _is_due(self, catalog: Catalog) -> bool:
        return catalog is not self._catalog or (
            time.monotonic() > self._rest_until and self._engine.data_version() != self._version
        )

    def _refresh(self, catalog: Catalog) -> None:
        started, version = time.monotonic(), self._engine.data_version()
        key = digest(f"{version} {[(t.name, [c.name for c in t.columns]) for t in catalog.tables]}")
        saved = self._cache.read()
        if not saved or saved["key"] != key:
            saved = {"key": key, "columns": self._read(catalog)}
            self._cache.write(saved)
        values = {(table, column): texts for table, column, texts in saved["columns"]}
        if values != self._values or catalog is not self._catalog:
            self._values = values
        self._catalog, self._version = catalog, version
        self._rest_until = time.monotonic() + _REST * (time.monotonic() - started)

    def _read(self, catalog: Catalog) -> list[tuple[str, str, list[str]]]:
        width = sum(c.kind == "text" for table in catalog.tables for c in table.columns)
        rows = min(max(MAX_CELLS // max(width, 1), MIN_ROWS_A_TABLE), MAX_ROWS_A_TABLE)
        total, found = Deadline(TOTAL_SECONDS), []
        with self._engine.held_open():
            # A view can be slow to give even its first row, so views come last.
            for table in sorted(catalog.tables, key=lambda table: table.is_view):
                if total.passed():
                    break
                found += [
                    (
                        table.name,
                        column,
                        [text for text, _ in counts.most_common(MAX_VALUES_A_COLUMN)],
                    )
                    for column, counts in self._count(table, rows).items()
                    if counts
                ]
        share = _fair_share([len(texts) for _, _, texts in found], MAX_VALUES)
        return [(table, column, texts[:share]) for table, column, texts in found]

    def _count(self, table: Table, limit: int) -> dict[str, Counter[str]]:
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
        deadline = Deadline(engine.sample_seconds * (VIEW_SHARE if table.is_view else 1))
        with suppress(QueryError), engine.execute(Job(sql, deadline, limit + 1, 1)) as (_, cursor):
            rows = islice(cursor, limit + 1)
            while not deadline.passed() and (batch := list(islice(rows, _BATCH_ROWS))):
                for counter, cells in zip(counts.values(), zip(*batch, strict=True), strict=True):
                    counter.update(cells)
        return {
            name: Counter({text: n for text, n in counter.items() if _is_short_text(text)})
            for name, counter in counts.items()
        }


def _is_short_text(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_VALUE_CHARACTERS and bool(value.strip())


def _fair_share(sizes: list[int], budget: int) -> int:
    """The length to cut the longest lists to, so that all of them fit the budget."""
    for index, size in enumerate(sorted(sizes)):
        share = budget // (len(sizes) - index)
        if size > share:
            return share
        budget -= size
    return MAX_VALUES_A_COLUMN
