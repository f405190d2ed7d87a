"""Ranks examples by two similarities, in a cascade or by their weighted mean."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sqlrecall.question.bags import Array
from sqlrecall.settings import Mode

_TIE_BREAK = 1e-3


@dataclass(frozen=True)
class Ranking:
    mode: Mode
    shortlist: int
    weight: float  # of the first similarity

    def scores(self, first: Array, second: Array, merit: Array, live: Array) -> Array:
        """A score for each row, which is below zero for a row that is out of the running."""
        if self.mode == "weighted":
            return np.where(live, merit * (self.weight * first + (1 - self.weight) * second), -1)
        scores = np.where(live, merit * (second + _TIE_BREAK * (first - second)), -1)
        if len(scores) > self.shortlist:
            by_first = np.argpartition(np.where(live, -merit * first, 1), self.shortlist)
            scores[by_first[self.shortlist :]] = -1
        return scores


def best_rows(scores: Array, groups: Array) -> Iterator[int]:
    """The best row of each group, best first, and only then the second best of each."""
    waiting = scores.copy()
    while len(waiting) and waiting.max() >= 0:
        this_round = waiting.copy()
        while this_round[row := int(this_round.argmax())] >= 0:
            yield row
            waiting[row] = -1
            this_round[groups == groups[row]] = -1
