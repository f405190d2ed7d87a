"""Add, list and remove a team's notes on its database."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from sqlrecall.curation.arguments import as_path, check_choice
from sqlrecall.curation.joins import find_joins
from sqlrecall.curation.note_checks import ON_A_PLACE, checked_note
from sqlrecall.curation.note_flags import Change, flag_examples
from sqlrecall.curation.progress import Progress
from sqlrecall.curation.report import ImportReport
from sqlrecall.database import Database
from sqlrecall.errors import InputError, LimitError
from sqlrecall.library import Library
from sqlrecall.recall.knowledge import Knowledge
from sqlrecall.recall.known_joins import sides_of
from sqlrecall.recall.note_index import spellings_of
from sqlrecall.types import Note, NoteKind, Source

Topic = tuple[str, ...]

MAX_RULES = 4000  # characters in all, since every prompt holds them
# A join that was removed stays in the library, unlisted, so that it is not proposed again.
_DISMISSED = cast(Source, "dismissed")
_NOT_GIVEN: Any = object()


class Notes:
    def __init__(self, library: Library, database: Database, knowledge: Knowledge) -> None:
        self._library = library
        self._database = database
        self._knowledge = knowledge

    def add(
        self, kind: NoteKind, subject: str, text: str = _NOT_GIVEN, *, time: str | None = None
    ) -> Note:
        """Store a note. One on the same term, table, column or title is replaced.

        A rule or documentation needs no subject: `add("rule", "Leave out test accounts.")`.
        """
        if text is _NOT_GIVEN:
            if kind not in ("rule", "documentation"):
                raise InputError(f"A {kind} needs a subject and then a text.")
            subject, text = "", subject
        note = Note(kind, subject, text, time="" if time is None else time)
        outcome = store_notes(self._library, self._database, [note])[0]
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    def list(self, kind: NoteKind | None = None) -> builtins.list[Note]:
        if kind is not None:
            check_choice(kind, NoteKind, "A note's kind")
        return [
            n for n in listed_notes(self._library, self._database.name) if kind in (None, n.kind)
        ]

    def get(self, id: int) -> Note:
        for note in self.list():
            if note.id == id:
                return note
        raise InputError(f"There is no note {id!r} for '{self._database.name}'.")

    def remove(self, id: int) -> Note:
        note = self.get(id)
        if note.source == "confirmed":
            flag_examples(self._library, self._database, [Change(note, None)])
        self._library.remove_notes([id])
        if note.kind == "join":
            self._library.put_notes([replace(note, source=_DISMISSED, id=0)])
        return note

    def confirm(self, id: int) -> Note:
        """Put a proposed note to use."""
        note = self.get(id)
        confirmed = self.add(note.kind, note.subject, note.text, time=note.time)
        if confirmed.id != id:
            self._library.remove_notes([id])
        return confirmed

    def import_file(self, path: str | Path, *, dry_run: bool = False) -> ImportReport:
        """Import the notes of a file, such as JSON Lines of kind, subject, text and time."""
        from sqlrecall.curation.formats import Hints, read_file
        from sqlrecall.curation.importing import import_notes

        contents = read_file(as_path(path), Hints(), self._database.dialect)
        return import_notes(self._library, self._database, contents, dry_run)

    def propose_joins(self, on_progress: Progress | None = None) -> builtins.list[Note]:
        """Find likely joins from names and values. None is used until it is confirmed."""
        keys = find_joins(self._database, self._knowledge.graph(), on_progress)
        name = self._database.name
        dismissed = {
            frozenset((note.subject, note.text))
            for note in self._library.notes(name)
            if note.source == _DISMISSED
        }
        fresh = [sides for sides in map(sides_of, keys) if frozenset(sides) not in dismissed]
        return self._library.put_notes(Note("join", *sides, name, "proposed") for sides in fresh)


def listed_notes(library: Library, database: str) -> list[Note]:
    """The notes that people see, and that an export holds."""
    return [note for note in library.notes(database) if note.source != _DISMISSED]


def store_notes(
    library: Library, database: Database, notes: Iterable[Note], dry_run: bool = False
) -> list[Note | InputError]:
    """Store the notes that pass their check, and give each one's outcome, in order."""
    stored = {_topic(note): note for note in library.notes(database.name)}
    ledger = _Ledger(stored.values())
    written: dict[Topic, Note] = {}
    outcomes: list[Topic | InputError] = []
    for given in notes:
        try:
            note = checked_note(given, database)
            topic = _topic(note)
            ledger.enter(note)
            written[topic] = replace(note, id=stored[topic].id if topic in stored else 0)
            outcomes.append(topic)
        except InputError as error:
            outcomes.append(error)
    if not dry_run:
        changes = [
            Change(stored.get(topic), note)
            for topic, note in written.items()
            if note.source == "confirmed" and note != stored.get(topic)
        ]
        # Flags go first: if we stop between the two, no outdated example is left to be reused.
        flag_examples(library, database, changes)
        written = dict(zip(written, library.put_notes(written.values()), strict=True))
    return [o if isinstance(o, InputError) else written[o] for o in outcomes]


class _Ledger:
    """What the confirmed notes must keep to together."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._rules: dict[Topic, int] = {}
        self._terms: dict[Topic, Note] = {}
        for note in notes:
            with suppress(InputError):
                self.enter(note)

    def enter(self, note: Note) -> None:
        if (note.kind, note.source) == ("rule", "confirmed"):
            rules = self._rules | {_topic(note): len(note.text)}
            if sum(rules.values()) > MAX_RULES:
                raise LimitError(
                    f"Standing rules are in every prompt, and may total {MAX_RULES:,} "
                    "characters. Add this one as a term or as documentation."
                )
            self._rules = rules
        elif note.kind in ("term", "metric") and note.source == "confirmed":
            names: dict[Topic, Note] = {
                (note.kind, name.casefold()): note for name in spellings_of(note)
            }
            for kind, name in names:
                if _topic(other := self._terms.get((kind, name), note)) != _topic(note):
                    raise InputError(
                        f"'{name}' is already defined, under '{other.subject}'. "
                        "Give that subject to change it, or remove it first."
                    )
            self._terms |= names


def _topic(note: Note) -> Topic:
    """What two notes have in common if one replaces the other."""
    if note.kind in ("rule", "join") or not note.subject or note.source != "confirmed":
        return note.kind, note.source, note.subject, note.text
    return note.kind, note.subject if note.kind in ON_A_PLACE else note.subject.casefold()
