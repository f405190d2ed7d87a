"""Makes a table of each file, or of each sheet of a workbook."""

import csv
import glob
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from sqlrecall.database.engines.data_files.cell_types import Column
from sqlrecall.database.engines.data_files.layout import find_table
from sqlrecall.database.engines.data_files.source import Source
from sqlrecall.database.engines.data_files.totals import remove_totals
from sqlrecall.database.engines.duckdb import identifier, literal, plain_message
from sqlrecall.database.notices import Notice
from sqlrecall.database.tabular import (
    MAX_CELL_CHARACTERS,
    is_parquet,
    is_workbook,
    read_sheets,
    stream_rows,
)
from sqlrecall.errors import InputError


def load_tables(instance: Any, root: Path, files: list[Path], may_quote: bool) -> list[Notice]:
    notices: list[Notice] = []
    sources = [source for path in files for source in _sources(path, path == root, notices)]
    names = _unique(_table_name(source.name) for source in sources)
    for name, source in zip(names, sources, strict=True):
        try:
            if is_parquet(source.path):
                pattern = literal(parquet_pattern(source.path))
                instance.execute(f"CREATE VIEW {identifier(name)} AS FROM read_parquet({pattern})")
            else:
                with instance.cursor() as cursor:  # its temporary tables go with it
                    notices += _load(cursor, replace(source, name=name, may_quote=may_quote))
        except duckdb.Error as error:
            raise InputError(f"{source.path} cannot be read: {plain_message(error)}") from None
    if not instance.execute("SHOW TABLES").fetchall():
        raise InputError(" ".join(notice.text for notice in notices) or f"{root} is empty.")
    return notices


def parquet_pattern(path: Path) -> str:
    return glob.escape(str(path)) + ("/**/*.parquet" if path.is_dir() else "")


def _sources(path: Path, is_alone: bool, notices: list[Notice]) -> Iterator[Source]:
    if is_parquet(path):
        yield Source(path.stem, path, path.name)
    elif not is_workbook(path):
        yield Source(path.stem, path, path.name, *stream_rows(path))
    else:
        for sheet in (sheets := read_sheets(path)):
            name = sheet.name if is_alone else f"{path.stem}_{sheet.name}"
            where = f"{path.name}, sheet '{sheet.name}'"
            if sheet.is_hidden:
                notices.append(Notice(None, None, f"{where}: left out, since it is hidden."))
            else:
                yield Source(name if len(sheets) > 1 else path.stem, path, where, rows=sheet.rows)


def _table_name(name: str) -> str:
    """A name that needs no quotes for its spaces or punctuation."""
    return "_".join("".join(c if c.isalnum() else " " for c in name).split()) or "data"


def _unique(names: Iterable[str]) -> list[str]:
    taken: dict[str, str] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        unique = name
        while unique.casefold() in taken:
            repeats[name] += 1
            unique = f"{name}_{repeats[name] + 1}"
        taken[unique.casefold()] = unique
    return list(taken.values())


def _load(instance: Any, source: Source) -> list[Notice]:
    header, body = find_table(source)
    if not header:
        return [Notice(None, None, f"{source.where} is empty.")]
    _load_cells(instance, ([line, *cells] for line, cells in body), len(header))
    remove_totals(instance, source, len(header))
    titles = _unique(" ".join(t.split()) or f"column{n}" for n, t in enumerate(header, 1))
    filled = instance.execute("SELECT count(COLUMNS(* EXCLUDE line)) FROM temp.cells").fetchone()
    columns = [
        Column(instance, source, n, t) for n, t in enumerate(titles) if header[n] or filled[n]
    ]
    # A column that can be read in only one way shows the file's convention.
    shown = {column.formats[0].convention for column in columns if len(column.formats) == 1}
    if source.separator in (",", "") and "a decimal comma" not in shown:
        shown.add("a decimal point")
    listed = ", ".join(f"{c.typed(shown)} AS {identifier(c.title)}" for c in columns)
    instance.execute(
        f"CREATE TABLE memory.{identifier(source.name)} AS SELECT {listed} FROM temp.cells"
    )
    return [*source.notices(), *(notice for c in columns for notice in c.notices)]


def _load_cells(instance: Any, rows: Iterable[list[Any]], width: int) -> None:
    layout = {"line": "BIGINT"} | {f"c{n}": "VARCHAR" for n in range(width)}
    with tempfile.TemporaryDirectory() as folder:
        # DuckDB reads a clean CSV file far faster than it takes rows from Python.
        clean = Path(folder) / "rows.csv"
        with clean.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        instance.execute(
            f"CREATE TEMP TABLE cells AS FROM read_csv(?, columns = {layout}, header = false, "
            f"auto_detect = false, quote = '\"', escape = '\"', new_line = '\\r\\n', "
            f"max_line_size = {MAX_CELL_CHARACTERS})",
            [str(clean)],
        )
