"""Makes a table of each file, or of each sheet of a workbook."""

import csv
import glob
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from sqlrecall.database.engines.data_files.cell_types import typed_columns
from sqlrecall.database.engines.data_files.cells import unique_names
from sqlrecall.database.engines.data_files.layout import find_table
from sqlrecall.database.engines.duckdb import identifier, literal, plain_message
from sqlrecall.database.tabular import (
    MAX_CELL_CHARACTERS,
    Row,
    is_parquet,
    is_workbook,
    read_sheets,
    stream_rows,
)
from sqlrecall.errors import InputError


@dataclass(frozen=True)
class _Source:
    name: str
    path: Path
    where: str  # for messages
    separator: str = ""
    rows: Iterable[Row] = ()


def load_tables(instance: Any, root: Path, files: list[Path]) -> None:
    sources = [source for path in files for source in _sources(path, is_alone=path == root)]
    names = unique_names(_table_name(source.name) for source in sources)
    for name, source in zip(map(identifier, names), sources, strict=True):
        try:
            if is_parquet(source.path):
                pattern = literal(parquet_pattern(source.path))
                instance.execute(f"CREATE VIEW {name} AS FROM read_parquet({pattern})")
            else:
                _load_rows(instance, name, source)
        except duckdb.Error as error:
            raise InputError(f"{source.path} cannot be read: {plain_message(error)}") from None
    if not instance.execute("SHOW TABLES").fetchall():
        raise InputError(f"{root} is empty.")


def parquet_pattern(path: Path) -> str:
    return glob.escape(str(path)) + ("/**/*.parquet" if path.is_dir() else "")


def _sources(path: Path, is_alone: bool) -> Iterator[_Source]:
    if is_parquet(path):
        yield _Source(path.stem, path, str(path))
    elif not is_workbook(path):
        yield _Source(path.stem, path, str(path), *stream_rows(path))
    elif len(sheets := read_sheets(path)) == 1:
        yield _Source(path.stem, path, str(path), rows=sheets[0].rows)
    else:
        for sheet in sheets:
            name = sheet.name if is_alone else f"{path.stem}_{sheet.name}"
            yield _Source(name, path, f"{path}, sheet '{sheet.name}'", rows=sheet.rows)


def _table_name(name: str) -> str:
    """A name that needs no quotes for its spaces or punctuation."""
    return "_".join("".join(c if c.isalnum() else " " for c in name).split()) or "data"


def _load_rows(instance: Any, name: str, source: _Source) -> None:
    header, body = find_table(source.rows, source.where)
    if not header:
        return
    layout = ", ".join(["line: 'BIGINT'", *(f"c{n}: 'VARCHAR'" for n in range(len(header)))])
    with tempfile.TemporaryDirectory() as folder:
        # DuckDB reads a clean CSV file far faster than it takes rows from Python.
        clean = Path(folder) / "rows.csv"
        with clean.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([line, *cells] for line, cells in body)
        instance.execute(
            f"CREATE TEMP TABLE cells AS FROM read_csv(?, columns = {{{layout}}}, header = false, "
            f"auto_detect = false, quote = '\"', escape = '\"', new_line = '\\r\\n', "
            f"max_line_size = {MAX_CELL_CHARACTERS})",
            [str(clean)],
        )
    columns = typed_columns(instance, header, source.where, source.separator)
    listed = ", ".join(f"{sql} AS {identifier(title)}" for title, sql in columns.items())
    instance.execute(f"CREATE TABLE memory.{name} AS SELECT {listed} FROM temp.cells")
    instance.execute("DROP TABLE temp.cells")
