"""Finds the table in a sheet: under its title and above its notes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice, zip_longest
from typing import Any

from sqlrecall.database.engines.data_files.source import REPEAT, TITLE, Source
from sqlrecall.database.tabular import Row
from sqlrecall.errors import InputError, LimitError

MAX_COLUMNS = 2_000
_HEAD_ROWS = 60
# A number or a date, but not a band or a month such as 0-17, 65+ or 3月.
_VALUE = re.compile(r"(?![<>]|\d{1,3}(-\d{1,3}|[+月日])$)\W*\d[\W\d年月日eETZ]*")
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
_LABELLED = re.compile(r"\w+(: |：)")  # as in "Source: the shop", which needs no gap above it
_NOTE = re.compile(r"[:：]|^[(*#]|\S \S+ \S")

_NO_HEADER = "has numbers or dates. Put a header above it, or a word in each of its names"
_SECOND_TABLE = "looks like a second header. Keep one table in a sheet, with no empty row in it"
_TITLE_OR_HEADER = (
    "can be a title or the header. Delete a title, and give each column a name in a header"
)


def find_table(source: Source) -> tuple[list[str], Iterator[Row]]:
    """The columns' names, and the rows below them as text, with as many cells each."""
    rows = ((line, list(map(_text, cells))) for line, cells in source.rows)
    if not (head := list(islice(rows, _HEAD_ROWS))):
        return [], rows
    header, start = _header(head, source)
    if len(header) > MAX_COLUMNS:
        raise LimitError(f"{source.where} has more than {MAX_COLUMNS:,} columns.")
    return header, _body(chain(head[start:], rows), header, source)


def _text(cell: Any) -> str:
    """A workbook's number is written so that it can be read in only one way."""
    if not isinstance(cell, float):
        return str(cell).strip().replace("\xa0", " ")
    # Excel itself keeps 15 digits. With a fourth decimal, 1.234 cannot be taken for 1,234.
    text = str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text


def _width(cells: list[str]) -> int:
    return max((n for n, cell in enumerate(cells, 1) if cell), default=0)


def _header(head: list[Row], source: Source) -> tuple[list[str], int]:
    """The names, and the index of the first row of data."""
    lines, grid = zip(*head, strict=True)
    shapes = [(_width(cells), sum(map(bool, cells))) for cells in grid]
    width, filled = max(Counter(shapes).items(), key=lambda item: (item[1] * item[0][1], item))[0]
    at = next(n for n, shape in enumerate(shapes) if shape[0] >= width and 2 * shape[1] > filled)
    for top in (at - 1, at):
        if 0 <= top < len(grid) - 1 and (names := _stacked(grid[top], grid[top + 1])):
            source.remarks[TITLE] += lines[:top]
            return names, top + 2

    def is_apart(n: int) -> bool:
        return not 0 < n < len(grid) or lines[n] > lines[n - 1] + 1

    def is_header(n: int) -> bool:
        """Words over numbers or dates are no row of data. One column can show no more."""
        is_over = width == 1 or _over_values(grid[n], grid[n + 1 :])
        return is_over and not _is_data(*grid[n : n + 2])

    def refusal(n: int, why: str) -> InputError:
        return InputError(f"{source.where}, line {lines[n]} {why}.")

    # A lone cell cannot head several columns, unless their commas belong to its values.
    is_first = is_apart(at) or (len(grid[at - 1]) == 1 and source.separator != ",")
    if _is_data(*grid[at : at + 2]):
        if is_first or len(grid[at - 1]) < width or not is_apart(at - 1):
            raise refusal(at, _NO_HEADER)
        at -= 1
        source.remarks["taken for the header, though it lacks names"].append(lines[at])
    elif not is_first and not is_header(at):
        raise refusal(at - 1, _TITLE_OR_HEADER)
    elif is_apart(at + 1) and not is_apart(at + 2) and is_header(at + 1):
        raise refusal(at, _TITLE_OR_HEADER)
    source.remarks[TITLE] += lines[:at]
    if len(grid) > at + 2 and _is_units(grid[at + 1], grid[at + 2]):
        source.remarks["left out as a row of units"].append(lines[at + 1])
        return grid[at], at + 2
    return grid[at], at + 1


def _is_data(cells: list[str], below: list[str] | None = None) -> bool:
    """Whether a row has a number or date, other than a period that heads amounts."""
    values = [pair for pair in zip_longest(cells, below or []) if _VALUE.fullmatch(pair[0] or "")]
    are_periods = all(_YEAR.search(cell) for cell, _ in values)
    return not are_periods or (bool(values) and all(_YEAR.search(v or "") for _, v in values))


def _over_values(cells: list[str], below: Iterable[list[str]]) -> bool:
    columns = ([*filter(None, under)] for name, *under in zip_longest(cells, *below) if name)
    return any(2 * sum(map(bool, map(_VALUE.fullmatch, c))) > len(c) for c in columns)


def _stacked(upper: list[str], lower: list[str]) -> list[str] | None:
    """The names from a header of two rows, such as 2023 and 2024 each over Units and Sales."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))[: max(_width(upper), _width(lower))]
    groups: Iterator[str] = accumulate([top for top, _ in pairs], lambda last, top: top or last)
    is_merged = any(top and top == name for top, name in pairs)
    repeated = {name for name, count in Counter(lower).items() if name and count > 1}
    if all(upper[: len(pairs)]) or not (is_merged or len(repeated) > 1) or _is_data(lower):
        return None
    names = [
        f"{group} {name}" if name != group and (is_merged or name in repeated) else name or group
        for group, (_, name) in zip(groups, pairs, strict=True)
    ]
    return names if len(set(names)) == len(names) else None


def _is_units(cells: list[str], below: list[str]) -> bool:
    """Whether it has nothing but a unit, such as $ or [kg], over each measure."""
    pairs = [(cell, under) for cell, under in zip_longest(cells, below) if cell and cell != "-"]
    in_brackets = all(cell[0] + cell[-1] in ("[]", "()") for cell, _ in pairs)
    over_values = not all(cells) and all(_VALUE.fullmatch(under or "") for _, under in pairs)
    return bool(pairs) and (in_brackets or over_values) and not any(map(_VALUE.fullmatch, cells))


def _body(rows: Iterable[Row], header: list[str], source: Source) -> Iterator[Row]:
    width, named, last = len(header), _width(header), 0
    above: list[str] = []  # the row before, unless an empty row stands before it too
    notes: list[Row] = []  # sentences that stand alone in their rows, unless more data follows
    for line, cells in rows:
        has_gap, last = 0 < last < line - 1, line
        is_words = has_gap and cells != header and not any(map(_VALUE.fullmatch, cells))
        if is_words and _over_values(cells[1:], [above[1:]]):
            raise InputError(f"{source.where}, line {line} {_SECOND_TABLE}.")
        above = [] if has_gap else cells
        is_apart = notes or has_gap or _LABELLED.match(cells[0])
        is_note = width > 1 and is_apart and _width(cells) == 1 and _NOTE.search(cells[0])
        if len(cells) != width:
            if any(cells[width:]):
                raise InputError(
                    f"{source.where}, line {line} has {_width(cells)} cells, but the header has "
                    f"{width}. Put a value that holds the separator in quotes."
                )
            if len(cells) < named and not is_note:
                source.remarks["too few cells, so the last columns are NULL"].append(line)
            cells = (cells + [""] * width)[:width]
        if is_note:
            notes.append((line, cells))
        elif cells == header and width > 1:  # joined files and printed pages repeat it
            source.remarks[REPEAT].append(line)
        else:
            yield from notes
            notes.clear()
            yield line, cells
    source.remarks["left out as a note under the table"] += [line for line, _ in notes]
