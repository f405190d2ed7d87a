"""The stretches of a question that may be values, and the ways to read it with them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlrecall.question.quantities import Quantity, find_quantities
from sqlrecall.question.vocabulary import STOP_WORDS
from sqlrecall.reuse.wording import DATE, NUMBER, TEXT, Wording, tokens_of, wording_of

MAX_READINGS = 200

# Stricter than the linker, which lets “ end at ": here every quoted character goes into the SQL.
_QUOTED = re.compile(r"\"([^\"]+)\"|(?<![a-zA-Z])'(.+?)'(?![a-zA-Z])|[“‘「『《](.+?)[”’」』》]")
_CAPITALISED = re.compile(r"(?<![A-Za-z])[A-Z][^\W\d\u3400-\u9fff]*(?:[-'’&.][A-Za-z]+(?<!'s))*")
_CODE = re.compile(r"(?=[\w.:@-]*(?:\d[:A-Za-z]|[A-Za-z]-?\d|@))\w+(?:[.:@-]\w+)*", re.ASCII)
# Words that say what to compute. One is a value only if it is quoted or has a capital.
_OPERATORS = (
    "all any anything anyone each every everything everyone everywhere none nothing nobody no not "
    "non other others total average most least more less first last top both either neither some "
    "several many few only same different unknown null empty missing today yesterday now"
)
_ALSO_NAMES = ("a", "an", "is", "do", "us")
GRAMMAR = STOP_WORDS | frozenset(_OPERATORS.split())


@dataclass(frozen=True, slots=True)
class Mention:
    first: int  # token
    stop: int
    text: str
    key: Wording
    quoted: bool = False
    quantity: Quantity | None = None

    @property
    def slot(self) -> str:
        if self.quantity is None:
            return TEXT
        return DATE if self.quantity.number is None else NUMBER

    def same_as(self, other: "Mention") -> bool:
        if self.quantity and other.quantity and self.key != other.key:
            padded = self.text.startswith("0") or other.text.startswith("0")
            ours, theirs = ((q.number, q.periods) for q in (self.quantity, other.quantity))
            return ours == theirs and not padded
        return self.text == other.text if self.quoted and other.quoted else self.key == other.key

    def overlaps(self, other: "Mention") -> bool:
        return self.first < other.stop and other.first < self.stop


class Reading(NamedTuple):
    wording: Wording
    mentions: tuple[Mention, ...]  # one for each slot of the wording


class Question:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokens_of(text)
        self.keys = tuple(token.key for token in self.tokens)
        self._quoted = {
            found.first: found
            for match in _QUOTED.finditer(text)
            if (found := self.between(*match.span(match.lastindex or 0), quoted=True))
        }

    @cached_property
    def quantities(self) -> list[Mention]:
        found = (self.between(q.start, q.end, quantity=q) for q in find_quantities(self.text))
        return [mention for mention in found if mention]

    @cached_property
    def _cased_keys(self) -> list[str]:
        """The A of "plan A" is no article, nor is the US of "in the US" a pronoun."""
        capitals_tell = not (self.text.isupper() or self.text.istitle())
        return [
            key.upper()
            if capitals_tell and i and key in _ALSO_NAMES and self.text[start].isupper()
            else key
            for i, (key, start, _) in enumerate(self.tokens)
        ]

    def touched(self, start: int, end: int) -> list[int]:
        return [i for i, token in enumerate(self.tokens) if token.start < end and token.end > start]

    def between(
        self, start: int, end: int, quoted: bool = False, quantity: Quantity | None = None
    ) -> Mention | None:
        """The mention of these characters, unless they cut a token."""
        inside = self.touched(start, end)
        if not inside or self.tokens[inside[0]].start < start or self.tokens[inside[-1]].end > end:
            return None
        first, stop = inside[0], inside[-1] + 1
        return Mention(first, stop, self.text[start:end], self.keys[first:stop], quoted, quantity)

    def value_at(self, first: int, stop: int) -> Mention | None:
        """These tokens as a text value, unless they read as a number or as plain grammar."""
        if (quoted := self._quoted.get(first)) and quoted.stop == stop:
            return quoted
        key = self.keys[first:stop]
        text = self.text[self.tokens[first].start : self.tokens[stop - 1].end]
        if GRAMMAR.issuperset(key) and text.isascii() and not text[0].isupper():
            return None
        if any(q.first <= first and stop <= q.stop for q in self.quantities if not text.isalpha()):
            return None
        return Mention(first, stop, text, key)

    def names(self) -> Iterator[Mention]:
        """What only its look marks as a value: quoted text, codes and runs of capitalised words."""
        yield from self._quoted.values()
        spans = [match.span() for match in _CODE.finditer(self.text)]
        run: list[int] = []
        words = [m for m in _CAPITALISED.finditer(self.text) if m[0].lower() not in GRAMMAR]
        for word, following in zip(words, [*words[1:], None], strict=False):
            run.append(word.start())
            if not following or self.text[word.end() : following.start()] != " ":
                spans += [(start, word.end()) for start in run[-4:] if start or len(run) > 1]
                run = []
        for span in spans:
            if (found := self.between(*span)) and (name := self.value_at(found.first, found.stop)):
                yield name

    def word_before(self, mention: Mention) -> str:
        return self.keys[mention.first - 1] if mention.first else ""

    def words_after(self, mention: Mention) -> Wording:
        return self.keys[mention.stop : mention.stop + 2]

    def read(self, values: Sequence[Mention]) -> Reading:
        """The reading with these text values, and with every number and date outside them."""
        numbers = [q for q in self.quantities if not any(map(q.overlaps, values))]
        mentions = sorted([*values, *numbers], key=lambda mention: mention.first)
        keys = list(self._cased_keys)
        for mention in reversed(mentions):
            keys[mention.first : mention.stop] = [mention.slot]
        dated = any(mention.quantity and mention.quantity.periods for mention in numbers)
        return Reading(wording_of(keys, dated), tuple(mentions))

    def readings(self, values: Iterable[Mention]) -> list[Reading]:
        """One for each choice among the possible values, or none if there are too many."""
        choices: list[tuple[Mention, ...]] = [()]
        for value in values:
            choices += [(*c, value) for c in choices if not any(map(value.overlaps, c))]
            if len(choices) > MAX_READINGS:
                return []
        return [self.read(choice) for choice in choices]
