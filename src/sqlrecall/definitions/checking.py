"""The check of a definition on its way into the library."""

from dataclasses import replace

from sqlglot import exp

from sqlrecall.database import Database
from sqlrecall.definitions.definitions import read_names
from sqlrecall.definitions.filters import read_filter
from sqlrecall.definitions.labels import Code, read_labels, write_labels
from sqlrecall.definitions.metrics import read_metric, times_of
from sqlrecall.definitions.typed import spelled
from sqlrecall.errors import InputError, QueryError
from sqlrecall.sql.dialects import render
from sqlrecall.types import Note, Place


def checked_definition(note: Note, database: Database) -> Note:
    """The note with the catalog's spellings, or else an InputError."""
    checks = {"metric": _metric, "filter": _filter, "labels": _labels, "name": _names}
    try:
        return checks[note.kind](note, database)
    except QueryError as error:
        raise InputError(f"The {note.kind} does not run: {error}") from None


def _metric(note: Note, database: Database) -> Note:
    metric = read_metric(note, database)
    database.check(metric.sql)
    times = times_of(note, database.catalog)
    for place in times:
        # Text is let through, since more rows may yet settle the order of its day and month.
        value = None if database.time_format(*place, is_time=True) else database.any_value(*place)
        if value and not isinstance(value, str):
            raise InputError(f"{'.'.join(place)} does not hold dates or times in any known form.")
    time = ", ".join(map(".".join, times))
    return replace(note, subject=", ".join(metric.names), text=metric.sql, time=time)


def _filter(note: Note, database: Database) -> Note:
    found = read_filter(note, database)
    table = database.catalog.table(found.table)
    assert table
    condition = render(found.on(exp.to_identifier("t")), database.dialect)
    database.check(f"SELECT 1 FROM {database.table_sql(table)} t WHERE {condition}")
    return replace(note, subject=found.table)


def _labels(note: Note, database: Database) -> Note:
    place, labels = read_labels(note, database.catalog)
    stored = {_as_stored(code, place, database): names for code, names in labels.items()}
    if len(stored) < len(labels):
        raise InputError("Two of the codes differ only in letter case.")
    text = note.text if stored == labels else write_labels(stored)
    return replace(note, subject=".".join(place), text=text)


def _as_stored(code: Code, place: Place, database: Database) -> Code:
    """A code typed in another letter case than the stored one would match no row."""
    if not isinstance(code, str) or database.holds(*place, code):
        return code
    cases = {code.upper(), code.lower(), code.title()} - {code}
    held = [other for other in cases if database.holds(*place, other)]
    return held[0] if len(held) == 1 else code


def _names(note: Note, database: Database) -> Note:
    target, names = read_names(note, database.catalog)
    return replace(note, subject=spelled(target), text=", ".join(names))
