"""Writes examples and notes in any of the formats that they can be read back from."""

import csv
import io
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlrecall.curation.formats.contents import SQLITE_START
from sqlrecall.curation.formats.sql_exports import as_sql
from sqlrecall.database.results import Result, to_csv
from sqlrecall.errors import InputError
from sqlrecall.types import Example, Note

Row = dict[str, str]
_EXAMPLE_FIELDS = ("question", "sql", "database", "dialect", "source", "flag", "author")


def as_row(item: Example | Note) -> Row:
    if isinstance(item, Note):
        fields = {"kind": item.kind, "subject": item.subject, "note": item.text}
        fields |= {"time": item.time} if item.time else {}
        return fields | {"database": item.database, "source": item.source}
    return {name: value for name in _EXAMPLE_FIELDS if (value := getattr(item, name)) is not None}


def format_of(path: Path | None, format: str | None) -> str:
    suffix = path.suffix.lower().removeprefix(".").replace("yml", "yaml") if path else ""
    format = format or (suffix if suffix in _WRITERS else "jsonl")
    if not isinstance(format, str) or format not in _WRITERS:
        raise InputError(f"The format must be one of: {', '.join(_WRITERS)}.")
    return format


def encode(rows: Sequence[Row], format: str) -> bytes:
    return _WRITERS[format](rows)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turns the system's refusal into an error of ours."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that a failure leaves the old one as it was."""
    with writing_to(path):
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(data)
            return
        target = path.resolve()
        if target.exists():
            with target.open("rb") as old:
                if old.read(len(SQLITE_START)) == SQLITE_START:
                    raise InputError(f"{path} is a database or a library, and was left as it is.")
        part = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with part.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, part)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            part.replace(target)
        finally:
            part.unlink(missing_ok=True)


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a rejected row may hold broken Unicode


def _json_line(row: Row) -> str:
    text = json.dumps(row, ensure_ascii=False)
    for mark in "\x85\u2028\u2029":  # some readers end a line at these
        text = text.replace(mark, f"\\u{ord(mark):04x}")
    return text


def _jsonl(rows: Sequence[Row]) -> bytes:
    return _utf8("".join(f"{_json_line(row)}\n" for row in rows))


def _json(rows: Sequence[Row]) -> bytes:
    return _utf8(json.dumps(rows, ensure_ascii=False, indent=2) + "\n")


def _yaml(rows: Sequence[Row]) -> bytes:
    import yaml

    class Dumper(yaml.CSafeDumper):
        pass

    def text_node(dumper: Dumper, text: str) -> yaml.Node:
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)

    Dumper.add_representer(str, text_node)
    return _utf8(yaml.dump(rows, Dumper=Dumper, allow_unicode=True, sort_keys=False, width=1 << 30))


def _grid(rows: Sequence[Row]) -> Result:
    names = list(dict.fromkeys([*_EXAMPLE_FIELDS, *(name for row in rows for name in row)]))
    return Result(names, [tuple(row.get(name, "") for name in names) for row in rows])


def _csv(rows: Sequence[Row]) -> bytes:
    # A formula gains an apostrophe, which reading takes off. So text that has one gains another.
    doubled = [{k: f"'{v}" if v.startswith("'") else v for k, v in row.items()} for row in rows]
    return _utf8("\ufeff" + to_csv(_grid(doubled)))  # Excel needs the mark to read UTF-8


def _tsv(rows: Sequence[Row]) -> bytes:
    out = io.StringIO()
    csv.writer(out, "excel-tab").writerows(csv.reader(io.StringIO(_csv(rows).decode(), newline="")))
    return _utf8(out.getvalue())


def _sql(rows: Sequence[Row]) -> bytes:
    return _utf8("\n".join(line for row in rows for line in as_sql(row)))


def _xlsx(rows: Sequence[Row]) -> bytes:
    from sqlrecall.curation.formats.workbooks import to_xlsx

    return to_xlsx(_grid(rows), "examples")


_WRITERS: dict[str, Callable[[Sequence[Row]], bytes]] = {
    "jsonl": _jsonl,
    "json": _json,
    "yaml": _yaml,
    "csv": _csv,
    "tsv": _tsv,
    "xlsx": _xlsx,
    "sql": _sql,
}
