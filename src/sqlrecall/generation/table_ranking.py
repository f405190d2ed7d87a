"""Rank a big schema's tables by how well they, with their neighbours, cover a question."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from sqlrecall.question.question import Question
from sqlrecall.question.vocabulary import FUNCTION_WORDS, STOP_WORDS
from sqlrecall.question.words import name_words, tokenize
from sqlrecall.sql.catalog import Catalog
from sqlrecall.sql.joins import JoinGraph
from sqlrecall.types import Note

Evidence = dict[str, float]  # how strongly one word speaks for each table

_COLUMN, _COMMENT, _VALUE = 0.6, 0.35, 0.7  # beside 1 for a table's name
_QUERY_WORD = 0.3  # "average" can be a column, but seldom is
_NEIGHBOUR = 0.7  # what evidence keeps across one join
_HOPS = 2
_TABLES_A_NOTE = 3


def rank_tables(catalog: Catalog, graph: JoinGraph, question: Question) -> list[str]:
    """The tables that the question speaks for, the likeliest first."""
    scores: dict[str, float] = defaultdict(float)
    for weight, evidence in _evidence(catalog, question):
        rarity = math.log(1 + len(catalog.tables) / sum(evidence.values()))
        for table, strength in _spread(evidence, graph).items():
            scores[table] += weight * rarity * strength
    return sorted(scores, key=lambda table: (-scores[table], table))


def tables_named_in(notes: Iterable[Note], catalog: Catalog) -> list[str]:
    """The tables that notes name outright, or whose columns a definition uses."""
    found = []
    for note in notes:
        names = re.findall(r"\w+", f"{note.subject} {note.text}".casefold())
        paths = [*names, *map(".".join, pairwise(names))]
        tables = [table.name for name in paths if (table := catalog.table(name))]
        if not tables and note.kind == "term":
            owners = _column_owners(catalog)
            votes = Counter(table for name in set(names) for table in owners.get(name, ()))
            most = max(votes.values(), default=0)
            best = [table for table, count in votes.items() if count == most]
            tables = best if len(best) <= _TABLES_A_NOTE else []
        found += list(dict.fromkeys(tables))[:_TABLES_A_NOTE]
    return list(dict.fromkeys(found))


@lru_cache(maxsize=8)
def _column_owners(catalog: Catalog) -> dict[str, list[str]]:
    owners = defaultdict(list)
    for table in catalog.tables:
        for column in table.columns:
            owners[column.name.casefold()].append(table.name)
    return owners


def _evidence(catalog: Catalog, question: Question) -> Iterator[tuple[float, Evidence]]:
    index = _word_index(catalog)
    words = {w.stem: w for w in tokenize(question.text) if w.stem not in STOP_WORDS}
    for stem, word in words.items():
        evidence = dict(index.get(stem, {}))
        # The linker adds stored values, synonyms, misspellings and names in two words.
        for link in question.links:
            if link.start < word.end and word.start < link.end:
                for target in link.targets:
                    kind = _VALUE if target.value else _COLUMN if target.column else 1.0
                    if target.value or target.table not in evidence:
                        evidence[target.table] = max(
                            evidence.get(target.table, 0), kind * link.score * 0.8
                        )
        if evidence:
            yield _QUERY_WORD if word.text.lower() in FUNCTION_WORDS else 1.0, evidence


def _spread(evidence: Evidence, graph: JoinGraph) -> Evidence:
    spread, frontier = dict(evidence), evidence
    for _ in range(_HOPS):
        reached: Evidence = {}
        for table, strength in frontier.items():
            for neighbour, _key in graph.neighbours(table):
                if strength * _NEIGHBOUR > spread.get(neighbour, 0):
                    spread[neighbour] = reached[neighbour] = strength * _NEIGHBOUR
        frontier = reached
    return spread


@lru_cache(maxsize=8)
def _word_index(catalog: Catalog) -> dict[str, Evidence]:
    index: dict[str, Evidence] = defaultdict(dict)
    for table in catalog.tables:
        texts = [(table.bare_name, 1.0), (table.schema or "", _COMMENT), (table.comment, _COLUMN)]
        texts += [t for c in table.columns for t in ((c.name, _COLUMN), (c.comment, _COMMENT))]
        for text, weight in texts:
            words = [word for word in name_words(text) if not word.isdigit()]
            for word in words:
                # A word that is the whole of a name says more than one of several.
                strength = weight * (0.6 + 0.4 / len(words))
                index[word][table.name] = max(index[word].get(table.name, 0), strength)
    return index
