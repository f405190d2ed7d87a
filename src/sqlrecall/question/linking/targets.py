"""Decides among the things that a mention may stand for, by the rest of the question."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

from sqlrecall.question.linking.mentions import Mention
from sqlrecall.question.linking.name_index import NameIndex
from sqlrecall.sql.joins import JoinGraph
from sqlrecall.types import Target

MAX_NAME_TARGETS = 30
_NEARBY = 12  # characters between mentions that bear on each other
_OF = re.compile(r" (?:of|for)(?: (?:the|all|each|every|a|an|those))* ", re.IGNORECASE)
_OWNING = (" ", "", "'s ", "’s ", "' ", "的")


def rank_targets(
    question: str, mentions: Sequence[Mention], names: NameIndex, graph: JoinGraph
) -> list[list[Target]]:
    """Each mention's targets, best first."""
    votes = [_votes(mention) for mention in mentions]
    support: dict[str, float] = defaultdict(float)
    for vote in votes:
        for table, weight in vote.items():
            support[table] += weight
    chosen: set[str] = set()
    near: set[str] = set()
    ranked: list[list[Target]] = [[] for _ in mentions]
    # The surest mentions choose their tables first, and the doubtful ones fall in with them.
    for i in sorted(range(len(mentions)), key=lambda i: -max(votes[i].values(), default=0)):
        mention, own_votes = mentions[i], votes[i]
        beside, owners = _neighbours(question, mentions, i)
        sharing = _tables_of_other_half(question, mentions, i)
        merits = []
        for target, score in mention.targets.items():
            table, column = target.table, target.column
            merit = score + (0.45 if table in chosen else 0.1 * (table in near))
            merit += 0.1 * min(support[table] - own_votes[table], 2)
            if column is None:
                merit += 0.4 * score**2
            elif target.value is None:
                merit += 0.5 * (table in owners) + 0.1 * ((table, None) in beside)
            else:
                merit += 0.3 * ((table, column) in beside) + 0.15 * ((table, None) in beside)
                merit += 0.2 * ((table, column) in names.labels) + 0.6 * (table in sharing)
            merits.append((target, merit + 0.04 * ((table, column) in names.primary_keys)))
        merits.sort(key=itemgetter(1), reverse=True)
        limit = MAX_NAME_TARGETS if mention.kind == "name" else None
        ranked[i] = [target for target, _ in merits[:limit]]
        for best in ranked[i][:1]:
            chosen.add(best.table)
            near.update(table for table, _ in graph.neighbours(best.table))
    return ranked


def _votes(mention: Mention) -> dict[str, float]:
    """How strongly a mention speaks for each table: less, the more tables it fits."""
    votes: dict[str, float] = {}
    for target, score in mention.targets.items():
        weight = score**2 * (2 if target.column is None else 1)
        if weight > votes.get(target.table, -1):
            votes[target.table] = weight
    best = max(votes.values(), default=0)
    spread = len([weight for weight in votes.values() if weight > 0.8 * best]) ** 0.5
    return {table: weight / spread for table, weight in votes.items()}


def _tables_of_other_half(question: str, mentions: Sequence[Mention], i: int) -> set[str]:
    """In "Ana Lima", Ana is of a table that has a Lima, whatever album is also called Ana."""
    halves = [m for m in mentions[max(i - 1, 0) : i + 2] if question[m.start].isupper()]
    return {
        target.table
        for first, second in pairwise(halves)
        if first.kind == second.kind == "value" and question[first.end : second.start] == " "
        for target in (second if first is mentions[i] else first).targets
    }


def _neighbours(
    question: str, mentions: Sequence[Mention], i: int
) -> tuple[set[tuple[str, str | None]], set[str]]:
    """What the names beside a mention stand for, and the tables that it is said to belong to."""
    mention = mentions[i]
    beside: set[tuple[str, str | None]] = set()
    owners: set[str] = set()
    for other in mentions[max(i - 1, 0) : i + 2]:
        gap = question[min(other.end, mention.end) : max(other.start, mention.start)]
        if other is mention or other.kind != "name" or len(gap) > _NEARBY:
            continue
        # A column beside it tells only of a value, and may be in hundreds of tables.
        best = [
            target
            for target, score in other.targets.items()
            if score >= other.merit and (target.column is None or mention.kind != "name")
        ]
        beside.update((target.table, target.column) for target in best)
        if gap in _OWNING if other.start < mention.start else _OF.fullmatch(gap):
            owners.update(target.table for target in best if not target.column)
    return beside, owners
