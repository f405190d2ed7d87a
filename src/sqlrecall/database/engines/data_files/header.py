"""Finds the names of a sheet's columns among its first rows."""

import re
from collections import Counter
from itertools import accumulate, zip_longest

from sqlrecall.database.engines.data_files.cells import is_number, width_of

_YEAR = re.compile(r"\b(19|20)\d\d\b")
_AMOUNT = re.compile(r"-?\d+[.,]\d[1-46-9]\d*")  # too odd a number for a name


def find_header(head: list[list[str]]) -> tuple[list[str] | None, int]:
    """The names, or None if the sheet has none, and the index of the first row of data."""
    index = _header_index(head)
    for top in (index - 1, index):
        if 0 <= top < len(head) - 1 and (names := _stacked(head[top], head[top + 1])):
            return names, top + 2
    header, below = head[index], head[index + 1 : index + 3]
    if below and _is_data(header, below[0]):
        return None, index
    return header, index + (2 if len(below) == 2 and _is_units(*below) else 1)


def _header_index(head: list[list[str]]) -> int:
    """The first row that fills most of the table's width. Titles and notes fill less."""
    filled = [sum(map(bool, cells)) for cells in head]
    common = max(Counter(filled).items(), key=lambda item: (item[1] * item[0], item[0]))[0]
    index = next(n for n, count in enumerate(filled) if 2 * count > common)
    # A line such as "Exported, 2024-01-31" can fill most of a narrow table, but a header is wider.
    while index + 1 < len(head) and width_of(head[index]) < width_of(head[index + 1]):
        wider = head[index + 1]
        if any(is_number(cell) for cell in wider) or not all(wider[: width_of(wider)]):
            break
        index += 1
    return index


def _stacked(upper: list[str], lower: list[str]) -> list[str] | None:
    """The names from a header of two rows, such as 2023 and 2024 each over Units and Sales."""
    width = max(width_of(upper), width_of(lower))
    upper, lower = ((cells + [""] * width)[:width] for cells in (upper, lower))
    groups = list(accumulate(upper, _carried_on))
    has_groups = groups != upper
    is_merged = any(top and top == name for top, name in zip(upper, lower, strict=True))
    repeated = {name for name, count in Counter(lower).items() if name and count > 1}
    if not has_groups or not (is_merged or len(repeated) > 1) or any(map(is_number, repeated)):
        return None
    names = [
        f"{group} {name}" if name != group and (is_merged or name in repeated) else name or group
        for group, name in zip(groups, lower, strict=True)
    ]
    return names if len(set(names)) == width else None


def _carried_on(group: str, top: str) -> str:
    return top or group


def _is_data(cells: list[str], below: list[str]) -> bool:
    """Whether a row has numbers just where the next has, and they do not head its columns."""
    numbers = list(filter(is_number, cells))
    if not numbers or list(map(is_number, cells)) != list(map(is_number, below)):
        return False
    are_periods = all(map(_YEAR.search, numbers)) and not all(
        map(_YEAR.search, filter(is_number, below))
    )
    are_counted = len(cells) > 1 and any(
        cells == [str(first + n) for n in range(len(cells))] for first in (0, 1)
    )
    # After a word, numbers may well be names, as in "size, 10, 20", unless one is an amount.
    may_be_names = not is_number(cells[0]) and not any(map(_AMOUNT.fullmatch, numbers))
    return not (are_periods or are_counted or may_be_names)


def _is_units(cells: list[str], below: list[str]) -> bool:
    """Whether this is a second header line, with a unit such as $ or [kg] over each measure."""
    pairs = [(cell, under) for cell, under in zip_longest(cells, below) if cell and cell != "-"]
    in_brackets = all(cell[0] + cell[-1] in ("[]", "()") for cell, _ in pairs)
    over_numbers = all(is_number(under or "") for _, under in pairs)
    is_words = not any(is_number(cell) for cell, _ in pairs)
    return bool(pairs) and is_words and (in_brackets or (over_numbers and not all(cells)))
