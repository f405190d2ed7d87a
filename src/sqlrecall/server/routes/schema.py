"""The database's tables, and the team's notes on them."""

from fastapi import APIRouter

from sqlrecall.server import shapes
from sqlrecall.server.access import Anyone, Curator, TheDesk
from sqlrecall.types import Note

router = APIRouter(tags=["schema"])


@router.get("/schema")
def schema(person: Anyone, desk: TheDesk) -> shapes.Schema:
    """Tables, the joins between them, and the glossary. A member sees only notes in use."""
    knowledge = desk.assistant.knowledge
    return shapes.Schema(
        tables=list(knowledge.catalog().tables),
        keys=list(knowledge.graph().keys),
        notes=desk.assistant.notes.list() if person.curates else list(knowledge.notes()),
        notices=list(desk.assistant.notices),
    )


@router.post("/notes", status_code=201)
def add_note(body: shapes.NewNote, person: Curator, desk: TheDesk) -> Note:
    """Add a note, or replace the one on the same subject."""
    note = desk.assistant.notes.add(body.kind, body.subject, body.text, time=body.time)
    desk.record(person, "add note", _summary(note))
    return note


@router.post("/notes/{id:int}/confirm")
def confirm_note(id: int, person: Curator, desk: TheDesk) -> Note:
    note = desk.assistant.notes.confirm(id)
    desk.record(person, "confirm note", _summary(note))
    return note


@router.delete("/notes/{id:int}")
def remove_note(id: int, person: Curator, desk: TheDesk) -> Note:
    note = desk.assistant.notes.remove(id)
    desk.record(person, "remove note", _summary(note))
    return note


def _summary(note: Note) -> str:
    return ": ".join(filter(None, (note.kind, note.subject, note.text)))
