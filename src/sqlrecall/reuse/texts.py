"""The literals for a new text value, which must be known to belong to the example's column."""

import re
from collections.abc import Callable, Iterable, Mapping

from sqlglot import exp

from sqlrecall.database import Database
from sqlrecall.database.values import Values
from sqlrecall.question.inflection import singular
from sqlrecall.question.words import fold
from sqlrecall.reuse.mentions import Mention
from sqlrecall.reuse.patterns import spellings, unpatterned
from sqlrecall.reuse.plans import Slot
from sqlrecall.reuse.sites import Site
from sqlrecall.reuse.wording import Wording, key_of
from sqlrecall.types import Linked, Target

SAME_DOMAIN = 0.9  # the share of a column's values that a wider column must hold
Used = Callable[[Wording], Mapping[Target, set[str]]]


class StoredValues:
    """The database's values by the words that name them, indexed a column at a time."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self._columns: dict[tuple[str, str], dict[Wording, list[str]]] = {}

    def of(self, column: Target) -> dict[Wording, list[str]]:
        name = column.place
        if name not in self._columns:
            index: dict[Wording, list[str]] = {}
            for value in self.values.get(name, ()):
                for key in spellings(value):
                    index.setdefault(key, []).append(value)
            self._columns[name] = index
        return self._columns[name]


class TextBinder:
    """Binds the values of one question."""

    def __init__(
        self, linked: Linked, database: Database, stored: StoredValues, used: Used
    ) -> None:
        self._linked = linked
        self._database = database
        self._stored = stored
        self._used = used

    def bind(self, slot: Slot, new: Mention, is_open: Callable[[], bool]) -> dict[Site, str] | None:
        """`is_open` says whether the library has seen many different names in this slot."""
        bound = {}
        for site in slot.sites:
            literal = site.node.name
            old = unpatterned(literal) if site.is_like else literal
            value = self._value(site, slot.mention, old, new, is_open)
            if value is None or (site.is_like and re.search(r"[%_\\\[]", value)):
                return None
            if site.subject and site.side is site.node:
                value = value.lower() if site.subject.find(exp.Lower) else value
                value = value.upper() if site.subject.find(exp.Upper) else value
            bound[site] = literal.replace(old, value, 1)
        return bound

    def columns_of(self, mention: Mention) -> list[Target]:
        """Everywhere that the database stores this value."""
        return [
            target
            for link in self._linked.links
            if link.kind == "value" and key_of(link.text) == mention.key
            for target in link.targets
            if mention.key in spellings(target.value or "")
        ]

    def _value(
        self, site: Site, mention: Mention, old: str, new: Mention, is_open: Callable[[], bool]
    ) -> str | None:
        assert site.column is not None
        keys = [new.key]
        if mention.key not in spellings(old):  # the example names its value in the plural
            keys.append((*new.key[:-1], singular(new.key[-1])))
        stored = self._stored.of(site.column)
        is_part = old != site.node.name
        found = [value for key in keys for value in stored.get(key, ())]
        if is_part and new.quoted:  # every quoted character counts, as the dot of '.org' does
            found = [value for value in found if fold(value) == fold(new.text)]
        if found:
            return self._one_of([v for v in found if key_of(v) in keys] or found, site)
        if is_part and mention.quoted and new.quoted:
            return _in_same_case(mention.text, old, new.text)
        if stored and is_part:
            return self._part_of_stored(site.column, mention, new)
        if stored:
            return self._held(site.column, new) or self._of_same_domain(site.column, new)
        return self._without_rows(site, mention, old, new, is_open)

    def _without_rows(
        self, site: Site, mention: Mention, old: str, new: Mention, is_open: Callable[[], bool]
    ) -> str | None:
        """The value for a column of which no values are known."""
        assert site.column is not None
        used = self._used(new.key)
        if site.column in used:
            return self._one_of(used[site.column], site)
        if held := self._held(site.column, new):
            return held
        if used or self.columns_of(new) or self._holds(site.column, old):
            return None
        # With no rows to ask, only quotation marks or the library can vouch for a new name.
        alike = _look(mention.text) == _look(new.text) and not new.text.islower()
        if (mention.quoted and new.quoted) or (alike and is_open()):
            return _in_same_case(mention.text, old, new.text)
        return None

    def _one_of(self, values: Iterable[str], site: Site) -> str | None:
        """The one spelling that is meant. If 'uk' and 'UK' are both stored, neither is enough."""
        values = set(values)
        if site.subject and site.subject.find(exp.Lower, exp.Upper):
            values = {value.lower() for value in values}
        return values.pop() if len(values) == 1 else None

    def _part_of_stored(self, column: Target, mention: Mention, new: Mention) -> str | None:
        """A name inside the column's values, unless it is a whole value of another column."""
        if self.columns_of(new) or _look(mention.text) != _look(new.text) or new.text.islower():
            return None
        word = re.compile(rf"(?<![A-Za-z]){re.escape(new.text)}")
        values = self._stored.values[column.place]
        return new.text if any(map(word.search, values)) else None

    def _held(self, column: Target, new: Mention) -> str | None:
        """A value beyond those that the database keeps in memory."""
        return new.text if self._holds(column, new.text) else None

    def _holds(self, column: Target, value: str) -> bool:
        return bool(self._database.holds(*column.place, value))

    def _of_same_domain(self, column: Target, new: Mention) -> str | None:
        """A state with no rivers is still a state, if the rivers' states are among the states."""
        own = self._stored.of(column).keys()
        for other in self.columns_of(new):
            shared = own & self._stored.of(other).keys()
            if len(shared) >= max(3, SAME_DOMAIN * len(own)):
                return other.value
        return None


def _look(text: str) -> str:
    """Equal for "Ana Lima" and "Chloe Roy", and for "AB-12" and "XYZ-34"."""
    text = re.sub(r"\b[A-Z][a-z][\w'’-]*", "a", text)
    return re.sub(r"\d", "0", re.sub(r"[A-Z]+", "A", text))


def _in_same_case(typed: str, literal: str, new: str) -> str | None:
    """Do to the new text what the example did to its own."""
    changes: tuple[Callable[[str], str], ...] = (str, str.lower, str.upper, str.title)
    return next((change(new) for change in changes if change(typed) == literal), None)
