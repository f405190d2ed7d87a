"""The changes that one transaction makes to the examples."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from sqlalchemy import Connection, bindparam, func, select

from sqlrecall.library.questions import compete, question_key
from sqlrecall.library.revisions import new_revision
from sqlrecall.library.rows import as_row, read_examples
from sqlrecall.library.tables import MAX_ID, removals
from sqlrecall.library.tables import examples as table
from sqlrecall.types import Example

T = TypeVar("T")
BATCH = 900  # below every engine's limit on parameters


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def id_batches(ids: Iterable[int]) -> Iterator[Sequence[int]]:
    return batches([id for id in ids if 0 < id <= MAX_ID])


class ExampleWriter:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @cached_property
    def _revision(self) -> int:
        """Taken on first use, so that a write that changes nothing leaves the revision alone."""
        return new_revision(self._connection)

    def put(self, examples: Sequence[Example]) -> list[Example]:
        """What stands in the library for each of the examples afterwards."""
        keys = [question_key(example) for example in examples]
        before = self._with_keys(keys)
        now = dict(before)
        ids_by_key = defaultdict(list)
        for stored in before.values():
            ids_by_key[question_key(stored)].append(stored.id)

        places = []
        for position, (example, key) in enumerate(zip(examples, keys, strict=True)):
            held = _place_of(example, [now[id] for id in ids_by_key[key]])
            place = held.id if held else -position - 1  # new ones are negative until inserted
            if held is None:
                ids_by_key[key].append(place)
            if held is None or _displaces(example, held):
                now[place] = replace(example, id=place)
            places.append(place)

        self._update([now[id] for id, stored in before.items() if now[id] != stored])
        now |= self._insert([example for place, example in now.items() if place < 0])
        self.remove([id for ids in ids_by_key.values() for id in _settled([now[id] for id in ids])])
        return [now[place] for place in places]

    def revise(self, pairs: Sequence[tuple[Example, Example]]) -> list[Example]:
        stored = self._with_keys([question_key(old) for old, _ in pairs])
        pairs = [(old, replace(new, id=old.id)) for old, new in pairs if stored.get(old.id) == old]
        for old, new in pairs:
            if (old.question, old.source) != (new.question, new.source):
                others = self._with_keys([question_key(new)]).values()
                held = _place_of(new, [other for other in others if other.id != new.id])
                self.remove([held.id] if held and _displaces(new, held) else [])
        self._update([new for old, new in pairs if new != old])
        return [new for _, new in pairs]

    def remove(self, ids: Sequence[int]) -> None:
        for batch in id_batches(ids):
            delete = table.delete().where(table.c.id.in_(batch)).returning(table.c.id)
            if gone := self._connection.scalars(delete).all():
                rows = [{"example_id": id, "revision": self._revision} for id in gone]
                self._connection.execute(removals.insert(), rows)

    def _with_keys(self, keys: Sequence[int]) -> dict[int, Example]:
        return {
            example.id: example
            for batch in batches(keys)
            for example in read_examples(self._connection, table.c.question_key.in_(batch))
        }

    def _update(self, examples: Sequence[Example]) -> None:
        for batch in batches(examples):
            rows = [as_row(example, self._revision) | {"at": example.id} for example in batch]
            self._connection.execute(table.update().where(table.c.id == bindparam("at")), rows)

    def _insert(self, examples: Sequence[Example]) -> dict[int, Example]:
        """The examples with their real ids, by their provisional ones."""
        if not examples:
            return {}
        highest = self._connection.scalar(select(func.max(table.c.id))) or 0
        for batch in batches(examples):
            self._connection.execute(table.insert(), [as_row(e, self._revision) for e in batch])
        # No one else is writing, and ids rise in the order of insertion.
        ids = sorted(self._connection.scalars(select(table.c.id).where(table.c.id > highest)))
        return {e.id: replace(e, id=id) for e, id in zip(examples, ids, strict=True)}


def _place_of(example: Example, stored: Sequence[Example]) -> Example | None:
    """The stored example whose place this one would take."""
    rivals = [other for other in stored if compete(example, other)]
    rivals.sort(key=lambda other: (other.source == "proposed", other.question != example.question))
    return rivals[0] if rivals else None


def _displaces(example: Example, held: Example) -> bool:
    return example.source in ("confirmed", held.source)


def _settled(examples: Sequence[Example]) -> list[int]:
    """The ids of proposals that say just what a confirmed example now says."""
    return [
        proposal.id
        for proposal in examples
        if proposal.source == "proposed"
        and any(other.source == "confirmed" and compete(other, proposal) for other in examples)
    ]
