"""A script that writes a workbook's cells to stdout: workbook_reader.py PATH MEMORY_BYTES

It has a process to itself because a small file can describe a vast sheet, and calamine ends the
whole process when it runs out of memory.
"""

import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)


def read_grids(path: Path) -> list[tuple[str, list[list[Any]], bool]] | str:
    """Each sheet's name, cells and whether it is hidden, or the reason why there are none."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        return [
            (sheet.name, _grid(book, sheet.name), sheet.visible != SheetVisibleEnum.Visible)
            for sheet in book.sheets_metadata
        ]
    except CalamineError as error:
        return str(error)


def _grid(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    """A label that is merged down several rows stands in each. An amount counts only once."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    grid = [
        [cell.value if isinstance(cell, CellError) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (top, left), (bottom, right) in merged:
        if top >= len(grid) or left >= len(grid[top]):
            continue
        value = grid[top][left]
        if left != right:
            if right - left + 1 >= len(grid[top]):  # a title across the whole sheet
                grid[top] = [value]
        elif not isinstance(value, int | float) or not any(grid[top][:left]):
            for row in grid[top + 1 : bottom + 1]:
                if left < len(row) and any(cell != "" for cell in row):
                    row[left] = value
    return grid


if __name__ == "__main__":
    with suppress(ImportError, ValueError, OSError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[2]),) * 2)
    pickle.dump(read_grids(Path(sys.argv[1])), sys.stdout.buffer)
