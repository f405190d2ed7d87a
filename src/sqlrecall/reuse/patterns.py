"""An example's question, aligned with the literals of its SQL. Nothing here parses the SQL."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

import sqlglot
from sqlglot.tokens import TokenType

from sqlrecall.question.inflection import singular
from sqlrecall.question.quantities import Period
from sqlrecall.question.vocabulary import ALIASES
from sqlrecall.question.words import has_chinese
from sqlrecall.reuse.forms import form_in, forms_of, undress
from sqlrecall.reuse.mentions import Mention, Question
from sqlrecall.reuse.wording import Wording, key_of
from sqlrecall.types import Example

AS_TEXT = "text"
_PLACE_ENDINGS = (("市",), ("省",), ("县",), ("区",), ("自", "治", "区"))
# Other names of a country. Its adjective is not one: French may be a language.
_SAME_COUNTRY = (
    ("usa", "us", "united states", "united states of america", "美国"),
    ("uk", "united kingdom", "英国"),
    *((name, chinese) for name, *_, chinese in ALIASES if has_chinese(chinese)),
)
_OTHER_NAMES = {
    key_of(name): [key_of(other) for other in names if other != name]
    for names in reversed(_SAME_COUNTRY)
    for name in names
}


class Origin(NamedTuple):
    """Which of the question's mentions a literal comes from, and in what form."""

    slot: int
    form: str
    period: Period | None = None


def spellings(value: str) -> Iterator[Wording]:
    """The keys by which a question can name a stored value: 北京 stands for 北京市."""
    key = key_of(value)
    yield key
    yield from _OTHER_NAMES.get(key, ())
    for ending in _PLACE_ENDINGS if not value.isascii() else ():
        if key[-len(ending) :] == ending and len(key) > len(ending) + 1:
            yield key[: -len(ending)]


def unpatterned(literal: str) -> str:
    """A LIKE pattern without its wildcards. In "0.9%" the sign belongs to the value."""
    keeps_sign = literal[-2:-1].isdigit() and not literal.startswith("%")
    return literal if keeps_sign else literal.strip("%")


def is_text(literal: str) -> bool:
    return undress(literal) is None


class Pattern:
    def __init__(self, example: Example) -> None:
        self.example = example
        self.question = Question(example.question)
        self._values = self._find_values()
        self.wording, self.mentions = self.question.read(list(self._values))

    @cached_property
    def origins(self) -> dict[str, list[Origin]]:
        """For each literal, the mentions that could have given it."""
        literals = self.example.outline.literals
        found: dict[str, list[Origin]] = {literal: [] for literal in literals}
        numeric = {literal: parts for literal in found if (parts := undress(literal))}
        for slot, mention in enumerate(self.mentions):
            if mention.quantity is None:
                for literal in self._values[mention]:
                    found[literal].append(Origin(slot, AS_TEXT))
                continue
            for period in mention.quantity.periods or (None,):
                forms = forms_of(mention.quantity, period, self.question.words_after(mention))
                for literal, parts in numeric.items():
                    if form := form_in(parts, forms):
                        found[literal].append(Origin(slot, form, period))
        return found

    @cached_property
    def roles(self) -> tuple[tuple[str, Hashable], ...]:
        """What each mention is to the query, in terms that other examples of it share."""
        literals = self.example.outline.literals
        places: list[list[int]] = [[] for _ in self.mentions]
        for place, literal in enumerate(literals):
            for origin in self.origins[literal]:
                places[origin.slot].append(place)
        return tuple(
            (m.slot, tuple(p) or m.key) for m, p in zip(self.mentions, places, strict=True)
        )

    @cached_property
    def meaning(self) -> Hashable:
        """Equal for examples whose SQL differs only in the values that their questions give."""
        tokens = sqlglot.tokenize(self.example.sql, self.example.dialect)
        literal_types = (TokenType.STRING, TokenType.NUMBER)
        frame = " ".join(t.text.lower() for t in tokens if t.token_type not in literal_types)
        fixed = tuple(
            tuple(origin.form for origin in self.origins[literal]) or literal
            for literal in self.example.outline.literals
        )
        return frame, fixed, frozenset(self.roles)

    def _find_values(self) -> dict[Mention, list[str]]:
        """Where the question spells out text literals. The longest win where they overlap."""
        keys = self.question.keys
        found: dict[Mention, list[str]] = {}
        for literal in filter(is_text, dict.fromkeys(self.example.outline.literals)):
            for key in filter(None, spellings(unpatterned(literal))):
                for stop, word in enumerate(keys, 1):
                    first = stop - len(key)
                    if key[-1] not in (word, singular(word)) or first < 0:
                        continue
                    if keys[first : stop - 1] == key[:-1] and (
                        mention := self.question.value_at(first, stop)
                    ):
                        found.setdefault(mention, []).append(literal)
        kept: dict[Mention, list[str]] = {}
        for mention in sorted(found, key=lambda mention: -len(mention.key)):
            if not any(map(mention.overlaps, kept)):
                kept[mention] = found[mention]
        return kept
