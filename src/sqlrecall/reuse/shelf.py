"""The examples that may be reused. Each is looked into only when a question comes near it."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property

from sqlrecall.database import Database
from sqlrecall.errors import QueryError
from sqlrecall.question.words import fold
from sqlrecall.reuse.mentions import Mention, Question
from sqlrecall.reuse.paraphrases import Paraphrases
from sqlrecall.reuse.patterns import Pattern, is_text, spellings, unpatterned
from sqlrecall.reuse.plans import Plan
from sqlrecall.reuse.wording import Wording
from sqlrecall.types import Example, Target

MAX_VALUE_TOKENS = 30
MAX_FAMILY = 200  # the newest examples of a template that paraphrases are learned from
MAX_LOOKED_AT = 500  # examples, for one question
MAX_REMEMBERED = 256
OPEN_SLOT = 3  # different values
MAX_USES = 8  # how many examples are parsed to learn which columns a value is used for


class Entry:
    def __init__(self, example: Example) -> None:
        self.example = example
        self.text = fold(example.question)
        self.bare = _bare(self.text)
        self._plan: Plan | None = None

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern(self.example)

    @cached_property
    def frame(self) -> tuple[str, str]:
        """Equal for examples that are plainly one question and one query with other values."""
        text, sql = self.text, fold(self.example.sql)
        for literal in sorted(set(self.example.outline.literals), key=len, reverse=True):
            if (value := fold(literal).strip("%")) and value in text:
                text, sql = text.replace(value, "\0"), sql.replace(value, "\0")
        return text, sql

    def plan(self, database: Database) -> Plan | None:
        """None if the schema has outgrown the example."""
        catalog = database.catalog
        if self._plan is None or self._plan.catalog is not catalog:
            try:
                plan = Plan(self.pattern, database.check(self.example.sql), catalog)
            except QueryError:
                return None
            # To SQLite, the "quoted name" of a column that is gone is a string.
            if any(site.node.name not in self.pattern.origins for site in plan.sites):
                return None
            self._plan = plan
        return self._plan


class Family:
    """The examples that share a template."""

    def __init__(self, entries: list[Entry]) -> None:
        self._all = entries
        self.text = " ".join(entry.text for entry in entries)

    @cached_property
    def entries(self) -> list[Entry]:
        return _a_few_of_each(self._all)[-MAX_FAMILY:]

    @cached_property
    def groups(self) -> list[tuple[list[Entry], Paraphrases]]:
        """Those with one query, and with values of each kind in the same order."""
        groups: dict[Hashable, list[Entry]] = {}
        for entry in self.entries:
            roles = sorted(entry.pattern.roles, key=lambda role: role[0])
            groups.setdefault((entry.pattern.meaning, *roles), []).append(entry)
        return [(g, Paraphrases([entry.pattern.wording for entry in g])) for g in groups.values()]


class Shelf:
    """A snapshot, which takes over all that the one before it had worked out."""

    def __init__(self, examples: list[Example], dialect: str, before: "Shelf | None") -> None:
        known = before._by_id if before else {}
        self._by_id: dict[int, Entry] = {
            e.id: entry if (entry := known.get(e.id)) and entry.example is e else Entry(e)
            for e in examples
            if e.source == "confirmed" and not e.flag and e.dialect == dialect
        }
        self.entries = list(self._by_id.values())
        self._found: dict[frozenset[str], list[Entry]] = {}
        self._by_question: dict[str, list[Entry]] = {}
        for entry in self.entries:
            self._by_question.setdefault(entry.bare, []).append(entry)
        # Only ever added to, and shared between snapshots; what was removed is skipped on reading.
        self._users: dict[str, list[int]] = before._users if before else {}
        self._literals: dict[Wording, list[str]] = before._literals if before else {}
        for id, entry in self._by_id.items():
            if known.get(id) is not entry:
                self._note_literals(entry.example)

    def asking(self, question: Question) -> list[Entry]:
        """The examples with this very question."""
        found = self._by_question.get(_bare(fold(question.text)), ())
        return [entry for entry in found if entry.pattern.question.keys == question.keys]

    def containing(self, roots: frozenset[str]) -> list[Entry]:
        """The examples with all these in their question, and only a few of any that are alike."""
        if (found := self._found.get(roots)) is None:
            entries = self.entries
            for root in sorted(roots, key=len, reverse=True):
                entries = [entry for entry in entries if root in entry.text]
            if len(self._found) >= MAX_REMEMBERED:
                self._found.clear()
            found = _a_few_of_each(entries)
            if len(found) > MAX_LOOKED_AT:  # the longer ones ask more than this question does
                found = sorted(found, key=lambda entry: len(entry.frame[0]))[:MAX_LOOKED_AT]
            self._found[roots] = found
        return found

    def families(self, roots: frozenset[str]) -> list[Family]:
        """The groups of examples that share a template, and have all these in their questions."""
        families = list(self._families.values())
        for root in sorted(roots, key=len, reverse=True):
            families = [family for family in families if root in family.text]
        # Words that are common to so many examples prove nothing.
        return families if sum(len(f.entries) for f in families) <= MAX_LOOKED_AT else []

    def is_open(self, entry: Entry, slot: int) -> bool:
        """Whether examples of this very query show so many values in a slot that any will do."""
        pattern, seen = entry.pattern, set()
        for other in self._families[entry.example.outline.sql_template].entries:
            if other.pattern.meaning == pattern.meaning:
                seen.add(other.pattern.mentions[other.pattern.roles.index(pattern.roles[slot])].key)
                if len(seen) >= OPEN_SLOT:
                    return True
        return False

    def values_in(self, question: Question) -> Iterator[Mention]:
        """Where a question spells out a literal of some example."""
        keys = question.keys
        for first in range(len(keys)):
            for stop in range(first + 1, min(first + MAX_VALUE_TOKENS, len(keys)) + 1):
                if keys[first:stop] in self._literals and (found := question.value_at(first, stop)):
                    yield found

    def uses(self, key: Wording, database: Database) -> dict[Target, set[str]]:
        """The columns that examples compare this value with, and how they spell it."""
        found: dict[Target, set[str]] = {}
        for literal in self._literals.get(key, ()):
            users = filter(None, map(self._by_id.get, self._users[literal]))
            kinds = {entry.example.outline.tables: entry for entry in users}
            for entry in list(kinds.values())[:MAX_USES]:
                for site in plan.sites if (plan := entry.plan(database)) else ():
                    if site.node.name == literal and site.column:
                        value = unpatterned(literal) if site.is_like else literal
                        found.setdefault(site.column, set()).add(value)
        return found

    @cached_property
    def _families(self) -> dict[str, Family]:
        groups: dict[str, list[Entry]] = {}
        for entry in self.entries:
            groups.setdefault(entry.example.outline.sql_template, []).append(entry)
        return {template: Family(entries) for template, entries in groups.items()}

    def _note_literals(self, example: Example) -> None:
        for literal in set(example.outline.literals):
            if literal in self._users:
                self._users[literal].append(example.id)
            elif not literal.isdigit() and is_text(literal):
                self._users[literal] = [example.id]
                for key in spellings(unpatterned(literal)):
                    self._literals.setdefault(key, []).append(literal)


def _bare(text: str) -> str:
    return text.replace(" ", "").rstrip("?.。")


def _a_few_of_each(entries: Iterable[Entry]) -> list[Entry]:
    groups: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.frame, []).append(entry)
    return [entry for group in groups.values() for entry in group[-OPEN_SLOT:]]
