"""Leaves out a row that both looks like a total and is the sum of the rows above it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Any

import numpy as np

from sqlrecall.database.engines.data_files.readings import NUMBERS
from sqlrecall.database.engines.data_files.source import Source
from sqlrecall.database.tabular import Row

_WORD = re.compile(r"total|\bsum(me)?\b|summe|gesamt|[小合总總][计計]|汇总")
_MEAN = re.compile(r"(average|mean)\b|平均")
_SURE = re.compile(r"(sub[- ]?|grand )totals?|(zwischen|gesamt)summe|[小合总總][计計]")
_MAX_GROUPS = 100  # that one subtotal can be seen to add up
_ROUNDING = 0.005  # by which each part can be off


class Label(IntEnum):
    NONE = 0
    BLANK = 1  # the last row, if it alone has no first cell
    STARTS = 2  # "Total sales" and "Average", but also "Total Recall"
    BARE = 3  # "Total", which is a firm too
    SURE = 4  # "Subtotal", "North Total" under North, or "Total" in a row with gaps


def labelled(rows: Iterable[Row]) -> Iterator[list[Any]]:
    """Each row's line, label and cells."""
    above: list[str] = []
    for line, cells in rows:
        has_word = _WORD.search(text := " ".join(cells).lower()) or _MEAN.match(text)
        yield [line, int(max(_labels(cells, above), default=0)) if has_word else 0, *cells]
        above = cells


def _labels(cells: list[str], above: list[str]) -> Iterator[Label]:
    pairs = list(zip(cells, above or cells, strict=True))
    for cell, over in pairs:
        text = cell.lower().rstrip(":：s ")
        rest = text.removeprefix(over.lower()).strip()
        if _SURE.search(text) or (rest != text and _WORD.fullmatch(rest)):
            yield Label.SURE
        elif _WORD.fullmatch(text):
            yield Label.SURE if any(over and not cell for cell, over in pairs) else Label.BARE
        elif _WORD.match(text) or _MEAN.match(text):
            yield Label.STARTS


def remove_totals(connection: Any, source: Source) -> None:
    """From the table `cells`."""
    connection.execute(
        f"UPDATE temp.cells SET label = {Label.BLANK:d} WHERE c0 IS NULL AND label = 0 AND line = "
        "(SELECT max(line) FROM temp.cells HAVING count(*) = count(c0) + 1 AND count(*) > 2)"
    )
    marked = connection.execute("FROM temp.cells WHERE label > 0").fetchall()
    if not marked:
        return
    columns = {n for row in marked for n, c in enumerate(row[2:]) if c and re.search(r"\d", c)}
    totals: list[int] = []
    for reading in NUMBERS if columns else ():  # the file's decimal mark is not yet known
        amounts = "".join(f", TRY_CAST({reading.of(f'c{n}')} AS DOUBLE)" for n in columns)
        arrays = connection.execute(f"SELECT line, label{amounts} FROM temp.cells").fetchnumpy()
        lines, labels, *values = (np.ma.filled(a.astype(float), np.nan) for a in arrays.values())
        found = [int(lines[at]) for at in _sums(labels, np.column_stack(values))]
        totals = max(totals, found, key=len)
    connection.execute(
        "DELETE FROM temp.cells WHERE line IN (SELECT unnest(?::BIGINT[]))", [totals]
    )
    [(last,)] = connection.execute("SELECT max(line) FROM temp.cells").fetchall()
    least = {last: Label.STARTS}
    kept = {n for n, label, *_ in marked if label >= least.get(n, Label.BARE)} - set(totals)
    source.remarks["left out as a total of the rows above"] += totals
    source.remarks["kept as data, though labelled like a total. If it is one, delete it"] += kept


def _sums(labels: Any, amounts: Any) -> Iterator[int]:
    """The labelled rows that add up all since the start, or since an earlier total."""
    running = np.nancumsum(amounts, axis=0)
    least, most = np.fmin.accumulate(amounts), np.fmax.accumulate(amounts)
    removed = np.zeros(amounts.shape[1])
    starts = deque([removed], _MAX_GROUPS)
    for at in map(int, np.flatnonzero(labels)):
        if at == 0 or (labels[at] < Label.SURE and at < len(labels) - 1):
            continue
        row, above = amounts[at], running[at - 1] - removed
        slack = np.minimum(_ROUNDING * (at + 1), abs(row) / 100)
        is_sum = (abs(above - np.array([0 * removed, *starts]) - row) <= slack).any(axis=0)
        may_be_mean = (least[at - 1] <= row) & (row <= most[at - 1])
        fits = labels[at] == Label.SURE or (is_sum | may_be_mean | np.isnan(row)).all()
        if fits and (is_sum & (row != 0)).any():
            starts.append(above)
            removed = removed + np.nan_to_num(row)
            yield at
