"""Wordings that the library itself shows to mean the same, since its examples share a query.

With a single example nothing is shown, so nothing passes that is not its own wording.
"""

from collections import Counter
from collections.abc import Sequence, Set
from functools import cached_property
from itertools import combinations, permutations

from sqlrecall.question.vocabulary import FUNCTION_WORDS
from sqlrecall.reuse.forms import WORD, Keys

Word = tuple[str, int]  # a word, and which of its repeats it is
Bag = frozenset[Word]

MAX_EDITS = 3
MAX_EDIT_WORDS = 2


class Paraphrases:
    """The wordings of examples that have one query, and their values in the same order."""

    def __init__(self, wordings: Sequence[Keys]) -> None:
        self._places = [{word: i for i, word in enumerate(_numbered(w))} for w in wordings]
        self._bags = [frozenset(places) for places in self._places]
        self._vocabulary = frozenset[Word]().union(*self._bags)

    def covers(self, wording: Keys) -> bool:
        return self._vocabulary.issuperset(_numbered(wording))

    def source_of(self, wording: Keys) -> int | None:
        """The closest example that leads to this wording, with nothing lost on the way."""
        words = _numbered(wording)
        if not (self.covers(wording) and self._keeps_order(words)):
            return None
        goal = frozenset(words)
        filler = {w for w in goal if _may_be_filler(w[0])}
        edits = [(out, into) for out, into in self._edits if out.isdisjoint(goal) and into <= goal]
        closest = sorted(range(len(self._bags)), key=lambda i: len(self._bags[i] ^ goal))
        return next((i for i in closest if _reaches(self._bags[i], goal, filler, edits)), None)

    @cached_property
    def _edits(self) -> set[tuple[Bag, Bag]]:
        """The few words that are all the difference between some two examples."""
        pairs = ((one - other, other - one) for one, other in permutations(set(self._bags), 2))
        return {pair for pair in pairs if max(map(len, pair)) <= MAX_EDIT_WORDS}

    def _keeps_order(self, words: Sequence[Word]) -> bool:
        """Any two words that examples have together come in an order that one of them has."""
        for first, second in combinations(words, 2):
            orders = {p[first] < p[second] for p in self._places if first in p and second in p}
            if orders == {False}:
                return False
        return True


def _may_be_filler(key: str) -> bool:
    """Two examples may say one thing with different logic ("easiest", "least hard"), so a mix of
    their cues may say the opposite. And a further column changes what is asked."""
    return key.startswith((WORD, "table ")) and key.removeprefix(WORD) not in FUNCTION_WORDS


def _numbered(wording: Keys) -> list[Word]:
    seen: Counter[str] = Counter()
    words = []
    for word in wording:
        seen[word] += 1
        words.append((word, seen[word]))
    return words


def _reaches(bag: Bag, goal: Bag, filler: Set[Word], edits: Sequence[tuple[Bag, Bag]]) -> bool:
    bags = {bag}
    for _ in range(MAX_EDITS):
        bags |= {each - out | into for each in bags for out, into in edits if out <= each}
    return any(each <= goal and goal - each <= filler for each in bags)
