"""Leaves out a sheet's totals, which would count its rows twice, and the notes below them."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest

from sqlrecall.database.engines.data_files.cells import TextRow, is_number, width_of

_FOOT_ROWS = 10
_MAX_GROUP_ROWS, _MAX_GROUPS = 100_000, 100  # that one subtotal can be seen to add up
_TOTAL = re.compile("(?:grand )?totals?|sum|summe|gesamt|[合总總][计計]")
_SUBTOTAL = re.compile("sub[- ]?total|zwischensumme|小[计計]")
_ANY_TOTAL = re.compile("total|summe|[小合][计計]|汇总")
_PLAIN_NUMBER = re.compile(r"\d+(?:\.\d\d?)?")
_ROUNDING = 0.9  # a total can be less than the sum of its rounded parts

Sums = dict[tuple[int, str], float]  # by column and decimal mark


def without_footer(rows: Iterable[TextRow], width: int, totals: list[int]) -> Iterator[TextRow]:
    """The line of a last row of totals is added to `totals`."""
    foot: deque[TextRow] = deque()
    for row in rows:
        foot.append(row)
        if len(foot) > _FOOT_ROWS:
            yield foot.popleft()
    last = list(foot)
    # Notes stand alone in their rows, after a gap or a row of totals.
    for index in range(1, len(last)):
        is_apart = last[index][0] > last[index - 1][0] + 1 or _total_label(last[index - 1][1])
        if width > 1 and is_apart and all(_is_note(cells) for _, cells in last[index:]):
            del last[index:]
            break
    # If other rows have that label too, it is a value.
    labels = [_total_label(cells) for _, cells in last]
    has_total = len(last) > 1 and labels[-1] and labels[-1] not in labels[:-1]
    if has_total and _may_add_up([cells for _, cells in last]):
        totals.append(last.pop()[0])
    yield from last


def _is_note(cells: list[str]) -> bool:
    return width_of(cells) == 1 and any(mark in cells[0] for mark in " :：")


def _total_label(cells: list[str]) -> str | None:
    label, *others = filter(None, cells)
    is_total = _TOTAL.fullmatch(_folded(label)) and others and all(map(is_number, others))
    return _folded(label) if is_total else None


def _folded(label: str) -> str:
    return label.casefold().rstrip(":： ")


def _may_add_up(rows: list[list[str]]) -> bool:
    """Whether the last row can be a sum of rows that end in these, and not a firm named Total."""
    *above, last = rows
    has_subtotals = any(_ANY_TOTAL.search(cell.lower()) for cells in above for cell in cells)
    if has_subtotals or not all(last):
        return True
    for *cells, total in zip_longest(*rows, fillvalue=""):
        if is_number(total):
            if not all(_PLAIN_NUMBER.fullmatch(cell) for cell in (*cells, total)):
                return True
            if float(total) >= _ROUNDING * sum(map(float, cells)):
                return True
    return False


def without_subtotals(rows: Iterable[TextRow], totals: list[int]) -> Iterator[TextRow]:
    """A subtotal is labelled so, and is the sum of the rows since the start or an earlier one."""
    sums: Sums = defaultdict(float)
    starts: deque[Sums] = deque([{}], _MAX_GROUPS)
    unsummed: deque[list[str]] = deque(maxlen=_MAX_GROUP_ROWS)  # most sheets never need the sums
    above: list[str] = []
    for line, cells in rows:
        if _ANY_TOTAL.search(" ".join(cells).lower()) and _has_subtotal_label(cells, above):
            while unsummed:
                for key, amount in _amounts(unsummed.popleft()).items():
                    sums[key] += amount
            if any(
                amount and math.isclose(amount, sums[key] - start.get(key, 0), abs_tol=0.011)
                for key, amount in _amounts(cells).items()
                for start in starts
            ):
                starts.append(dict(sums))
                totals.append(line)
                continue
        unsummed.append(above := cells)
        yield line, cells


def _has_subtotal_label(cells: list[str], above: list[str]) -> bool:
    """A bare Total is a value, like Male and Female, unless its row has gaps."""
    pairs = list(zip(cells, above, strict=False))
    has_gap = any(over and not cell for cell, over in pairs)
    for cell, over in pairs:
        label = _folded(cell)
        # Excel writes "North Total" under North.
        rest = label.removeprefix(over.casefold()).strip()
        if _SUBTOTAL.search(label) or (_ANY_TOTAL.fullmatch(rest) and (rest != label or has_gap)):
            return True
    return False


def _amounts(cells: list[str]) -> Sums:
    """Each number as read with either decimal mark, since the file's own is not yet known."""
    amounts: Sums = {}
    for column, cell in enumerate(cells):
        if not is_number(cell):
            continue
        sign = -1 if any(mark in cell for mark in "-−(") else 1
        for mark in ".,":
            with suppress(ValueError):
                digits = "".join(c for c in cell if c.isdecimal() or c == mark)
                amounts[column, mark] = sign * float(digits.replace(",", "."))
    return amounts
