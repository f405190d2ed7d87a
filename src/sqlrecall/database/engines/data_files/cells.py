"""Rows of cells as text, before their columns have types."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

TextRow = tuple[int, list[str]]  # with its line number


def as_texts(cells: list[Any]) -> list[str]:
    return [
        cell.strip().replace("\xa0", " ") if type(cell) is str else _typed_cell_text(cell)
        for cell in cells
    ]


def _typed_cell_text(cell: object) -> str:
    """A workbook's number or date, written so that it can be read in only one way."""
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    # Excel itself keeps 15 digits. With a fourth decimal, 1.234 cannot be taken for 1,234.
    text = f"{cell:.15g}"
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text


def width_of(cells: list[str]) -> int:
    return max((n for n, cell in enumerate(cells, 1) if cell), default=0)


def is_number(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and sum(map(str.isalpha, cell)) <= ("e" in cell)


def unique_names(names: Iterable[str]) -> list[str]:
    taken: dict[str, str] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        unique = name
        while unique.casefold() in taken:
            repeats[name] += 1
            unique = f"{name}_{repeats[name] + 1}"
        taken[unique.casefold()] = unique
    return list(taken.values())
