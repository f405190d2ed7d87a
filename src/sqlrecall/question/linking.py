"""Reads a question against one database: which words are its tables, columns and values."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlrecall.database import Database
from sqlrecall.question.derived import Derived
from sqlrecall.question.hints import hints_for
from sqlrecall.question.literals import proper_names, quantities, quotations
from sqlrecall.question.mentions import Mention, Wording, best_reading
from sqlrecall.question.name_index import NameIndex
from sqlrecall.question.name_mentions import close_names, exact_names
from sqlrecall.question.spellings import close_values
from sqlrecall.question.targets import rank_targets
from sqlrecall.question.units import FACTORS
from sqlrecall.question.value_index import ValueIndex
from sqlrecall.question.value_mentions import ValueFinder
from sqlrecall.question.vocabulary import FUNCTION_WORDS
from sqlrecall.question.words import Word
from sqlrecall.sql.catalog import Catalog
from sqlrecall.sql.joins import JoinGraph
from sqlrecall.types import Link, Linked, Target

_State = tuple[Catalog, NameIndex, ValueIndex, JoinGraph]
_SURE = 0.9  # the merit above which a stretch needs no looser reading


class Linker:
    def __init__(self, database: Database, graph: Callable[[], JoinGraph]) -> None:
        self.database = database
        self.graph = graph
        self._names = Derived(NameIndex)
        self._values = Derived(ValueIndex)
        self._pinned: _State | None = None

    def link(self, question: str) -> Linked:
        catalog, names, values, graph = self._pinned or self._current()
        wording = Wording(question)
        mentions = _mentions(wording, names, values)
        ranked = rank_targets(question, mentions, names, graph)
        links = tuple(_link(question, *pair) for pair in zip(mentions, ranked, strict=True))
        named = dict.fromkeys(link.targets[0].table for link in links if link.targets)
        tables = tuple(graph.connect(list(named)))
        hints = hints_for(question, wording.words, links, tables, catalog, graph)
        skeleton, keywords = _skeleton(question, links), _keywords(wording.words, links)
        return Linked(question, links, skeleton, keywords, tables, hints)

    def close_values(self, table: str, column: str, text: str) -> list[str]:
        """The stored values that `text` may be a misspelling, other case or short form of."""
        return close_values(text, self.database.values().get((table, column), ()))

    def pinned(self) -> "Linker":
        """A linker for one batch, which does not look for changes before each question."""
        linker = Linker(self.database, self.graph)
        linker._pinned = self._current()
        return linker

    def _current(self) -> _State:
        catalog = self.database.catalog
        return catalog, self._names(catalog), self._values(self.database.values()), self.graph()


def _mentions(wording: Wording, names: NameIndex, values: ValueIndex) -> list[Mention]:
    question, named = wording.question, list(exact_names(wording, names))
    finder = ValueFinder(wording, values, names, named)
    stored = finder.exact()
    # An apostrophe within a stored value does not close a quotation.
    found = [
        quotation
        for quotation in quotations(question)
        if not any(value.start == quotation.start < quotation.end < value.end for value in stored)
    ]
    for quotation in found:
        quotation.targets = finder.quoted(question[quotation.start : quotation.end])
        quotation.kind = "value" if quotation.targets else quotation.kind
    found += [*named, *stored, *quantities(question)]
    sure = {i for m in found if m.merit > _SURE for i in range(m.start, m.end)}
    unread = [word for word in wording.words if word.start not in sure]
    unread = [word for word in unread if word.text.lower() not in FUNCTION_WORDS]
    found += [*close_names(wording, names, unread), *finder.close(unread)]
    found += proper_names(wording, sure)
    return best_reading(mention for mention in found if not _is_unit(question, mention))


def _is_unit(question: str, mention: Mention) -> bool:
    """The MB of "100 MB" is no province."""
    if mention.kind == "name" or question[mention.start : mention.end].lower() not in FACTORS:
        return False
    return question[: mention.start].rstrip()[-1:].isdigit()


def _link(question: str, mention: Mention, targets: list[Target]) -> Link:
    kind: Any = mention.kind
    if kind == "name":
        kind = "column" if targets[0].column else "table"
    score = mention.targets[targets[0]] if targets else 1.0
    text = question[mention.start : mention.end]
    return Link(kind, text, mention.start, mention.end, tuple(targets), round(score, 3))


def _skeleton(question: str, links: Sequence[Link]) -> str:
    pieces, at = [], 0
    for link in links:
        gap = question[at : link.start]
        pieces += [gap or " " * (at > 0), "VALUE" if link.kind == "text" else link.kind.upper()]
        at = link.end
    return "".join(pieces) + question[at:]


def _keywords(words: Sequence[Word], links: Sequence[Link]) -> tuple[str, ...]:
    """What is linked, and any other word that is about the topic and not about the query."""
    linked = {i for link in links for i in range(link.start, link.end)}
    others = [w for w in words if w.start not in linked and w.text.lower() not in FUNCTION_WORDS]
    found: list[Link | Word] = [*links, *others]
    return tuple(dict.fromkeys(item.text for item in sorted(found, key=lambda item: item.start)))
