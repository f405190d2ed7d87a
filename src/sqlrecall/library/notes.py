"""Notes as rows of the library's table."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from sqlalchemy import Connection, select

from sqlrecall.library.revisions import new_revision
from sqlrecall.library.tables import notes as table
from sqlrecall.library.writes import id_batches
from sqlrecall.types import Note


def read_notes(connection: Connection, database: str) -> list[Note]:
    rows = connection.execute(select(table).filter_by(database=database).order_by(table.c.id))
    return [Note(**row) for row in rows.mappings()]


def write_notes(connection: Connection, notes: Sequence[Note]) -> list[Note]:
    databases = {note.database for note in notes}
    by_id = {note.id: note for name in databases for note in read_notes(connection, name)}
    by_content = {_content(note): note for note in by_id.values()}
    written, changed = [], False
    for note in notes:
        held = by_id.get(note.id) or by_content.get(_content(note))
        row = {name: value for name, value in asdict(note).items() if name != "id"}
        is_weaker = held and held.source == "confirmed" and note.source != "confirmed"
        if held is None:
            note = replace(note, id=connection.scalar(table.insert().returning(table.c.id), row))
        elif is_weaker or held == replace(note, id=held.id):
            note = held
        else:
            note = replace(note, id=held.id)
            connection.execute(table.update().filter_by(id=held.id), row)
            by_content.pop(_content(held), None)
        changed |= note is not held
        by_content[_content(note)] = note
        written.append(note)
    if changed:
        new_revision(connection)
    return written


def remove_notes(connection: Connection, ids: Sequence[int]) -> None:
    for batch in id_batches(ids):
        if connection.execute(table.delete().where(table.c.id.in_(batch))).rowcount:
            new_revision(connection)


def _content(note: Note) -> tuple[str, ...]:
    return note.database, note.kind, note.subject, note.text
