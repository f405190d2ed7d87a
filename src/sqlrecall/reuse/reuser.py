"""Finds the confirmed example that asks the same thing, and answers with the new values in it."""

from collections.abc import Iterable, Iterator
from functools import partial

from sqlrecall.database import Database
from sqlrecall.errors import QueryError
from sqlrecall.library import Library
from sqlrecall.question.derived import Derived
from sqlrecall.reuse.binding import Binding, bind
from sqlrecall.reuse.candidates import Candidate, candidates_for
from sqlrecall.reuse.rules import can_take
from sqlrecall.reuse.shelf import Shelf
from sqlrecall.reuse.texts import StoredValues, TextBinder
from sqlrecall.types import Draft, Example, Linked, Match, Trace


class _NotReused(Exception):
    """Ends the search, with the reason for the trace."""


class Reuser:
    def __init__(self, library: Library, database: Database) -> None:
        self._library = library
        self._database = database
        self._last_shelf: Shelf | None = None
        self._shelf = Derived(self._next_shelf)
        self._stored = Derived(StoredValues)

    def find(self, linked: Linked, trace: Trace) -> Draft | None:
        with trace.step("reuse") as step:
            shelf = self._shelf(self._library.examples(self._database.name))
            stored = self._stored(self._database.values())
            used = partial(shelf.uses, database=self._database)
            texts = TextBinder(linked, self._database, stored, used)
            try:
                how, binding = self._search(linked, shelf, texts)
                sql = binding.sql(self._database)
                self._database.check(sql)
            except (_NotReused, QueryError) as reason:
                step.details["reason"] = getattr(reason, "shareable", str(reason))
                return None
            example = binding.plan.pattern.example
            pairs = zip(binding.plan.slots, binding.mentions, strict=True)
            step.details.update(
                example=example.question,
                example_id=example.id,
                wording=how,
                bindings=[{"from": slot.mention.text, "to": new.text} for slot, new in pairs],
            )
            return Draft("reused", sql, example=example, matches=tuple(_matches(binding, texts)))

    def _next_shelf(self, examples: list[Example]) -> Shelf:
        self._last_shelf = Shelf(examples, self._database.dialect, self._last_shelf)
        return self._last_shelf

    def _search(self, linked: Linked, shelf: Shelf, texts: TextBinder) -> tuple[str, Binding]:
        for how, candidates in candidates_for(linked, shelf):
            if candidates:
                return how, self._agreed(candidates, shelf, texts)
        raise _NotReused("No confirmed example asks this.")

    def _agreed(self, candidates: Iterable[Candidate], shelf: Shelf, texts: TextBinder) -> Binding:
        bindings, stuck = [], []
        for entry, mentions in candidates:
            if (plan := entry.plan(self._database)) is None:
                continue
            is_open = partial(shelf.is_open, entry)
            if plan.is_stale or not can_take(plan, mentions):
                stuck.append(plan)
            elif found := bind(plan, mentions, texts, self._database, is_open):
                bindings.append(found)
        # An example confirmed for these very values outranks those for others.
        if unchanged := [binding for binding in bindings if not binding.literals]:
            bindings, stuck = unchanged, []
        if not bindings:
            if any(plan.is_stale for plan in stuck):
                raise _NotReused("The example has fixed dates for a time that moves.")
            raise _NotReused("An example is worded alike, but cannot safely take these values.")
        chosen = bindings[-1]
        if any(binding.query != chosen.query for binding in bindings) or any(
            plan.differs_from(chosen.plan) and not plan.is_stale for plan in stuck
        ):
            raise _NotReused("Examples that are worded alike disagree.")
        return chosen


def _matches(binding: Binding, texts: TextBinder) -> Iterator[Match]:
    for slot, mention in zip(binding.plan.slots, binding.mentions, strict=True):
        places = texts.columns_of(mention)
        columns = {site.column.place for site in slot.sites if site.column}
        taken = [target for target in places if target.place in columns]
        if taken:
            yield Match(mention.text, taken[0], tuple(p for p in places if p not in taken))
