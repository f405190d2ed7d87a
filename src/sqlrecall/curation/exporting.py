"""A library as a file that can live in git: no ids or times, and always in the same order."""

from collections.abc import Iterable
from pathlib import Path

from sqlrecall.curation.formats.writing import as_row, encode, format_of, write_whole
from sqlrecall.curation.notes import listed_notes
from sqlrecall.errors import InputError
from sqlrecall.library import Library


def export(
    library: Library, databases: Iterable[str], path: Path | None, format: str | None
) -> str:
    format = format_of(path, format)
    if path is None and format == "xlsx":
        raise InputError("A workbook is not text. Give a file to export it to.")
    rows = []
    for name in databases:
        for items in (library.examples(name), listed_notes(library, name)):
            rows += sorted(map(as_row, items), key=lambda row: tuple(row.values()))
    data = encode(rows, format)
    if path is None:
        return data.decode()
    if not rows and path.is_file() and path.stat().st_size > len(data):
        # Most likely the wrong library was opened, and the file is the only copy.
        raise InputError(f"There is nothing to export, so {path} was left as it is.")
    write_whole(path, data)
    return ""
