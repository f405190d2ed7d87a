"""Leaves out a row that is labelled as a total or a mean, where its numbers prove that it is."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from sqlrecall.database.engines.data_files.cell_formats import NUMBERS
from sqlrecall.database.engines.data_files.source import Source

_TOTAL = r"(totals?|sum|summe|gesamt|汇总)"
_SURE = r"sub[- ]?total|grand total|(?:zwischen|gesamt)summe|[小合总總][计計]"
_MEAN = r"\t(average\b|mean\b|平均)"
_CANDIDATE = rf"{_SURE}|{_MEAN}|\t{_TOTAL}[^a-z]|{_TOTAL}\t"
# For the cells of a row, each between tabs, after those of the row above and a NUL.
_LABELS = {
    # The second is "North Total" under North.
    "is_sure": rf"\0.*(?:{_SURE})|\t([^\t\0]+)\t[^\0]*\0.*\t\1 ?{_TOTAL}\t",
    "is_total": rf"\0.*\t{_TOTAL}[:：]?\t",  # also the name of a firm
    "starts_so": rf"\0.*\t{_TOTAL}\b",  # "Total sales", but also "Total Recall"
    "is_mean": rf"\0.*{_MEAN}",
}
_ANYWHERE = {"is_sure", "is_total"}  # the others count only at the foot of the table
_MAX_GROUPS = 100  # that one subtotal can be seen to add up
_ROUNDING = 0.005  # by which each part can be off


def remove_totals(connection: Any, source: Source, width: int) -> None:
    """From the table `cells`. A last row counts as labelled if it alone has no first cell."""
    row = f"lower(concat_ws(chr(9), '', {', '.join(f'c{n}' for n in range(width))}, ''))"
    last = "SELECT max(line) FROM temp.cells HAVING count(*) = count(c0) + 1 AND count(*) > 2"
    is_bare = f"c0 IS NULL AND line = ({last})"
    marked = connection.execute(
        f"SELECT concat((SELECT {row} FROM temp.cells WHERE line = own.line - 1), chr(0), {row}), "
        f"*, {is_bare} FROM temp.cells own WHERE {is_bare} OR regexp_matches({row}, '{_CANDIDATE}')"
    ).fetchall()
    labels = {
        line: said
        for text, line, *_, bare in marked
        if (said := {name for name, label in _LABELS.items() if re.search(label, text)}) or bare
    }
    columns = {n for row in marked for n, c in enumerate(row[2:-1]) if c and re.search(r"\d", c)}
    totals: list[int] = []
    for format in NUMBERS if columns else ():  # the file's decimal mark is not yet known
        amounts = "".join(f", TRY_CAST({format.of(f'c{n}')} AS DOUBLE)" for n in columns)
        arrays = connection.execute(f"SELECT line{amounts} FROM temp.cells").fetchnumpy()
        lines, *values = (np.ma.filled(array.astype(float), np.nan) for array in arrays.values())
        totals = max(totals, list(_proven(labels, lines, np.column_stack(values))), key=len)
    connection.execute("DELETE FROM temp.cells WHERE line IN (FROM unnest(?::BIGINT[]))", [totals])
    [(end,)] = connection.execute("SELECT max(line) FROM temp.cells").fetchall()
    kept = {n for n, said in labels.items() if said & _ANYWHERE or (said and n == end)} - {*totals}
    source.remarks["left out as a total or a mean of the rows above"] += totals
    source.remarks["kept as data, since it is not the total that its label suggests"] += kept


def _proven(labels: dict[int, set[str]], lines: Any, amounts: Any) -> Iterator[int]:
    """The lines that add up all since the start or since an earlier total, or average it all."""
    sums, counts = np.nancumsum(amounts, axis=0), np.cumsum(~np.isnan(amounts), axis=0)
    least, most = np.fmin.accumulate(amounts), np.fmax.accumulate(amounts)
    removed, gone = np.zeros((2, amounts.shape[1]))
    starts = deque([removed], _MAX_GROUPS)
    places = np.flatnonzero(np.isin(lines, list(labels)))
    for n, at in enumerate(places):
        said, is_at_foot = labels[lines[at]], len(lines) - at == len(places) - n
        if at == 0 or not (is_at_foot or said & _ANYWHERE):
            continue
        row, above = amounts[at], sums[at - 1] - removed
        wanted = above - np.array([0 * removed, *starts])
        slack = np.minimum(_ROUNDING * (at + 1), abs(row) / 100)
        if "is_mean" in said:
            wanted, slack = [above / np.maximum(counts[at - 1] - gone, 1)], abs(row) / 100
        fits = (abs(wanted - row) <= slack).any(axis=0)
        may_be_rate = (least[at - 1] <= row) & (row <= most[at - 1])
        all_fit = "is_sure" in said or (fits | may_be_rate | np.isnan(row)).all()
        if all_fit and (fits & (row != 0)).any():
            starts.append(above)
            removed, gone = removed + np.nan_to_num(row), gone + ~np.isnan(row)
            yield int(lines[at])
