"""How unlike a library's questions a new one is, on a scale that the library itself sets."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from sqlrecall.question.spellings import nearest
from sqlrecall.question.vocabulary import PLACEHOLDERS, STOP_WORDS
from sqlrecall.question.words import Word, is_common, stem, tokenize
from sqlrecall.types import Example

IsKnown = Callable[[Word], bool]

VALUE = "VALUE"
FALSE_ALARMS = 0.015  # the share of the library's own questions that would be declined
_FEWEST_WORDINGS = 250  # with fewer, that share cannot be estimated
_MOST_TRIED = 5000
_REFIT_GROWTH = 0.05
_WORD_WEIGHT = 1.25  # of rare words, against rare pairs of words
_BESIDE_VALUE = 0.4  # a new word there is likely part of a new value
_BESIDE_COLUMN = 3  # and there, part of the name of a column that does not exist
_EVERYDAY = 0.5  # a common word, a verb or an adverb is more often just another way to ask
# Advice, causes and the future are not in a database, unless its names or its examples say so.
_SPECULATION = "recommend suggest advice explain why reason predict forecast expect plan"
_NOT_ON_RECORD = frozenset(map(stem, _SPECULATION.split()))


class _Wording(NamedTuple):
    frame: list[str]  # the words that ask
    in_values: list[str]  # the words that the SQL has in its literals
    pairs: list[tuple[str, str]]


def words_of(skeleton: str) -> list[Word]:
    """A question skeleton's words, with a placeholder as the stem of any name or number."""
    return [word._replace(stem=_token(word)) for word in tokenize(skeleton)]


def _token(word: Word) -> str:
    if word.text in PLACEHOLDERS:
        return word.text
    if not word.text.isalpha():
        return "NUMBER"
    is_name = word.start and word.text != word.text.lower() and word.stem not in STOP_WORDS
    return VALUE if is_name else word.stem


class Familiarity:
    """Counts of the words and word pairs in one language's questions. Not for sharing threads."""

    def __init__(self) -> None:
        self._frame: Counter[str] = Counter()
        self._in_values: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()
        self._literals: dict[str, tuple[str, ...]] = {}  # by skeleton, so each wording counts once
        self._limit: float | None = None
        self._changes = 0  # since the limit was set

    def update(self, examples: Iterable[Example]) -> None:
        """Count these examples and no others. Only what differs from last time is read."""
        old = self._literals
        new = {e.outline.question_skeleton: e.outline.literals for e in examples}
        for sign, changed in ((-1, old.items() - new.items()), (1, new.items() - old.items())):
            self._changes += len(changed)
            for skeleton, literals in changed:
                self._count(_wording(words_of(skeleton), literals), sign)
        self._literals = new

    def has(self, word: Word) -> bool:
        """Whether questions use the word. An everyday word turns up in some value by chance."""
        in_values = self._in_values[word.stem] and not is_common(word.text)
        return bool(self._frame[word.stem] or in_values)

    def has_near(self, word: Word) -> bool:
        """Whether the word is a slip of the keyboard from one that questions often have."""
        if len(word.text) < 6 or not word.text.isascii() or is_common(word.text):
            return False
        usual = [s for s, times in self._frame.items() if times > 2 and s[0] == word.stem[0]]
        return bool(nearest(word.stem, usual, 1))

    def novelty(self, words: Sequence[Word], is_known: IsKnown) -> float:
        """The mean rarity of the words and of their pairs; 0 if no word is wholly new."""
        new = [not is_known(word) and not self.has(word) for word in words]
        if not any(new):
            return 0.0
        valued = [self._in_values[word.stem] > self._frame[word.stem] for word in words]
        rarity = sum(
            _weight(words, valued, at) / (1 + self._frame[w.stem] + self._in_values[w.stem]) ** 0.5
            for at, w in enumerate(words)
            if not is_known(w)
        ) / max(sum(word.stem not in STOP_WORDS for word in words), 1)
        # A new word gets the benefit of the doubt: it is read as a value.
        pairs = _pairs(VALUE if new[at] or valued[at] else w.stem for at, w in enumerate(words))
        return _WORD_WEIGHT * rarity + sum(1 / (1 + self._pairs[p]) for p in pairs) / len(pairs)

    def limit(self, is_known: IsKnown) -> float | None:
        """The novelty that few of the library's questions pass when each is left out in turn."""
        if len(self._literals) < _FEWEST_WORDINGS:
            return None
        if self._changes > _REFIT_GROWTH * len(self._literals):
            scores = []
            step = 1 + len(self._literals) // _MOST_TRIED
            for skeleton, literals in list(self._literals.items())[::step]:
                wording = _wording(words := words_of(skeleton), literals)
                self._count(wording, -1)
                scores.append(self.novelty(words, is_known))
                self._count(wording, 1)
            # Questions from a template never bring a new word, and say nothing of how people ask.
            self._limit = sorted(scores, reverse=True)[int(FALSE_ALARMS * len(scores))] or None
            self._changes = 0
        return self._limit

    def _count(self, wording: _Wording, sign: int) -> None:
        for word in wording.frame:
            self._frame[word] += sign
        for word in wording.in_values:
            self._in_values[word] += sign
        for pair in wording.pairs:
            self._pairs[pair] += sign


def _weight(words: Sequence[Word], valued: list[bool], at: int) -> float:
    """How likely a word is to name a thing that is asked for, from its form and its neighbours."""
    beside = [other for other in (at - 1, at + 1) if 0 <= other < len(words)]
    text = words[at].text
    if words[at].stem in _NOT_ON_RECORD:
        return _BESIDE_COLUMN
    weight = _EVERYDAY if is_common(text) or text.endswith(("ed", "ing", "ly")) else 1
    if any(valued[other] for other in beside):
        return weight * _BESIDE_VALUE
    return weight * (_BESIDE_COLUMN if any(words[i].stem == "COLUMN" for i in beside) else 1)


def _wording(words: Sequence[Word], literals: Iterable[str]) -> _Wording:
    valued = {stem for literal in literals for stem in _stems(literal)}
    stems = [word.stem for word in words]
    return _Wording(
        [stem for stem in stems if stem not in valued],
        [stem for stem in stems if stem in valued],
        _pairs(VALUE if stem in valued else stem for stem in stems),
    )


@lru_cache(maxsize=4096)
def _stems(literal: str) -> frozenset[str]:
    """The words of a value. '-1 year' and '%Y' are arguments of functions, and have none."""
    if literal.startswith(("%Y", "%j", "start of ", "+", "-")):
        return frozenset()
    return frozenset(word.stem for word in tokenize(literal)) - STOP_WORDS


def _pairs(tokens: Iterable[str]) -> list[tuple[str, str]]:
    return list(pairwise(["^", *(token for token, _ in groupby(tokens)), "$"]))
