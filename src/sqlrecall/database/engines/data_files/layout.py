"""Finds the table in a sheet: under its title, above its notes, and without its totals."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from sqlrecall.database.engines.data_files.cells import TextRow, as_texts, width_of
from sqlrecall.database.engines.data_files.header import find_header
from sqlrecall.database.engines.data_files.totals import without_footer, without_subtotals
from sqlrecall.database.tabular import Row
from sqlrecall.errors import InputError, LimitError

MAX_COLUMNS = 2_000
_HEAD_ROWS = 60
_LINES_NAMED = 5

log = logging.getLogger(__name__)


def find_table(rows: Iterable[Row], where: str) -> tuple[list[str], Iterator[TextRow]]:
    """The columns' names, and the rows below them with as many cells each."""
    texts = ((line, as_texts(cells)) for line, cells in rows if not _is_fence(cells))
    head = list(islice(texts, _HEAD_ROWS))
    if not head:
        return [], iter(())
    header, start = find_header([cells for _, cells in head])
    if header is None:
        header = [f"column{n}" for n, _ in enumerate(head[start][1], 1)]
        log.info("%s has no header, so its columns are named column1 and so on.", where)
    if len(header) > MAX_COLUMNS:
        raise LimitError(f"{where} has more than {MAX_COLUMNS:,} columns.")
    return header, _body(chain(head[start:], texts), header, where)


def _body(rows: Iterable[TextRow], header: list[str], where: str) -> Iterator[TextRow]:
    totals: list[int] = []
    rows = without_footer(rows, sum(map(bool, header)), totals)
    yield from without_subtotals(_aligned(rows, header, where), totals)
    if totals:
        lines = ", ".join(map(str, sorted(totals)[:_LINES_NAMED]))
        more = f" and {len(totals) - _LINES_NAMED:,} more" if len(totals) > _LINES_NAMED else ""
        log.info("%s: left out the totals at line %s%s.", where, lines, more)


def _is_fence(cells: list[Any]) -> bool:
    return len(cells) == 1 and str(cells[0]).startswith("```")  # pasted from Markdown


def _aligned(rows: Iterable[TextRow], header: list[str], where: str) -> Iterator[TextRow]:
    width = len(header)
    for line, cells in rows:
        if len(cells) != width:
            if any(cells[width:]):
                raise InputError(
                    f"{where}, line {line} has {width_of(cells)} cells, but the header has "
                    f"{width}. Put a value that holds the separator in quotes."
                )
            cells = (cells + [""] * width)[:width]
        if cells != header:  # joined files and printed pages repeat it
            yield line, cells
