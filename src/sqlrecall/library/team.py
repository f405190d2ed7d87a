"""What the server keeps in the library: hashed tokens, and who asked and ran what."""

import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import RowMapping, Select, select

from sqlrecall.errors import InputError
from sqlrecall.library import tables
from sqlrecall.library.library import Library

Role = Literal["member", "curator"]


@dataclass(frozen=True, slots=True)
class Token:
    name: str
    role: Role
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    person_id: str = field(default_factory=lambda: secrets.token_hex(16))


@dataclass(frozen=True, slots=True)
class Entry:
    person: str
    database: str
    action: str  # "ask" entries make up a person's history
    question: str | None = None
    sql: str | None = None
    outcome: str = ""  # an answer's origin, or an error
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    person_id: str = ""  # unlike the name, it never passes to someone else


_people, _tokens = tables.people.c, tables.tokens.c
_TOKENS = select(_people.name, _people.role, _tokens.created_at, _tokens.person_id).join_from(
    tables.people, tables.tokens, _people.id == _tokens.person_id
)
_ENTRIES = select(*(tables.audit.c[part.name] for part in fields(Entry))).order_by(
    tables.audit.c.id.desc()
)


class Team:
    """Nothing here changes the library's revision."""

    def __init__(self, library: Library) -> None:
        self._store = library.store

    def add_token(self, name: str, role: Role, digest: str) -> Token:
        """The token of a new person, even if someone had the name before."""
        token = Token(name, role)
        with self._store.writing() as connection:
            if connection.scalar(_TOKENS.where(_people.name == name)) is not None:
                raise InputError(f"There is already a token named '{name}'. Revoke it first.")
            id, at = token.person_id, token.created_at
            connection.execute(
                tables.people.insert().values(id=id, name=name, role=role, created_at=at)
            )
            connection.execute(
                tables.tokens.insert().values(digest=digest, person_id=id, created_at=at)
            )
        return token

    def token(self, digest: str) -> Token | None:
        return next((Token(**row) for row in self._read(_TOKENS.filter_by(digest=digest))), None)

    def tokens(self) -> list[Token]:
        return [Token(**row) for row in self._read(_TOKENS.order_by(_people.name))]

    def revoke(self, name: str) -> None:
        if not (found := self._read(_TOKENS.where(_people.name == name))):
            raise InputError(f"There is no token named '{name}'.")
        with self._store.writing() as connection:
            id, now = found[0]["person_id"], datetime.now(UTC)
            connection.execute(tables.tokens.delete().filter_by(person_id=id))
            connection.execute(tables.people.update().filter_by(id=id).values(revoked_at=now))

    def add_proposer(self, person_id: str, example_id: int) -> None:
        row = {"person_id": person_id, "example_id": example_id}
        with self._store.writing() as connection:
            if connection.execute(select(tables.proposers).filter_by(**row)).first() is None:
                connection.execute(tables.proposers.insert(), row)

    def proposed_by(self, person_id: str) -> set[int]:
        """The ids of the examples that a person proposed, whether or not they were the first."""
        rows = self._read(select(tables.proposers).filter_by(person_id=person_id))
        return {row["example_id"] for row in rows}

    def record(self, entries: Iterable[Entry]) -> None:
        rows = [
            {name: _storable(value) for name, value in asdict(entry).items()} for entry in entries
        ]
        if rows:
            with self._store.writing() as connection:
                connection.execute(tables.audit.insert(), rows)

    def history(self, person_id: str, database: str, limit: int = 100) -> list[Entry]:
        """One person's questions, newest first."""
        asked = _ENTRIES.filter_by(person_id=person_id, database=database, action="ask")
        return [Entry(**row) for row in self._read(asked.limit(limit))]

    def audit(self, limit: int = 100) -> list[Entry]:
        """Everyone's entries, newest first."""
        return [Entry(**row) for row in self._read(_ENTRIES.limit(limit))]

    def _read(self, query: Select[Any]) -> list[RowMapping]:
        if not self._store.exists():
            return []
        with self._store.reading() as connection:
            return list(connection.execute(query).mappings())


def _storable(value: Any) -> Any:
    """No text may keep its entry, or those written with it, out of the log."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode().replace("\0", "\ufffd")
    return value
