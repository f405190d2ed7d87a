"""The examples that are worded as a question is, apart from their values."""

from collections.abc import Iterator, Sequence

from sqlrecall.question.inflection import singular
from sqlrecall.reuse.mentions import Mention, Question, Reading
from sqlrecall.reuse.shelf import Entry, Shelf
from sqlrecall.reuse.wording import FILLER, Wording, key_of, root
from sqlrecall.types import Linked

Candidate = tuple[Entry, Sequence[Mention]]  # with the question's mention for each of its slots


def candidates_for(linked: Linked, shelf: Shelf) -> Iterator[tuple[str, list[Candidate]]]:
    """By how close their wording is, closest first. The looser kinds cost more to find."""
    question = Question(linked.question)
    same_words = shelf.asking(question)
    identical = [entry for entry in same_words if entry.example.question == question.text]
    yield "identical", [(entry, entry.pattern.mentions) for entry in identical]

    stored = list(_linked_values(question, linked))
    values = list(dict.fromkeys([*stored, *shelf.values_in(question), *question.names()]))
    taken = {i for m in [*values, *question.quantities] for i in range(m.first, m.stop)}
    words = (key for i, key in enumerate(question.keys) if i not in taken and key not in FILLER)
    roots = frozenset(map(root, words))
    readings = question.readings(values)
    by_wording: dict[Wording, list[Sequence[Mention]]] = {}
    for wording, mentions in readings:
        by_wording.setdefault(wording, []).append(mentions)
    entries = dict.fromkeys([*shelf.containing(roots), *same_words])
    same = ((e, found) for e in entries for found in by_wording.get(e.pattern.wording, ()))
    paraphrased = _paraphrased(linked, shelf, roots, readings)
    for how, candidates in (("same", same), ("paraphrase", paraphrased)):
        yield how, [each for each in candidates if not _changes_half_a_name(*each, stored)]


def _changes_half_a_name(
    entry: Entry, mentions: Sequence[Mention], stored: Sequence[Mention]
) -> bool:
    """SQL for "Paris, France" may test the city alone, but "London, Canada" then needs both."""
    untested = [value for value in stored if not any(map(value.overlaps, mentions))]
    return any(
        new.quantity is None and (value.stop == new.first or new.stop == value.first)
        for old, new in zip(entry.pattern.mentions, mentions, strict=True)
        if not new.same_as(old)
        for value in untested
    )


def _paraphrased(
    linked: Linked, shelf: Shelf, roots: frozenset[str], readings: Sequence[Reading]
) -> Iterator[Candidate]:
    groups = [group for family in shelf.families(roots) for group in family.groups]
    names = (link.text for link in linked.links if link.kind == "column")
    columns = {singular(word) for name in names for word in key_of(name)}
    for wording, mentions in readings:
        kinds = sorted(mention.slot for mention in mentions)
        sources = [
            None if (i := known.source_of(wording, columns)) is None else entries[i]
            for entries, known in groups
            if known.covers(wording)
            and sorted(m.slot for m in entries[0].pattern.mentions) == kinds
        ]
        # If the words would do for another query too, their arrangement is not proof enough.
        if all(sources):
            yield from ((e, _in_order_of(e, mentions)) for e in sources if e)


def _in_order_of(entry: Entry, mentions: Sequence[Mention]) -> list[Mention]:
    waiting = {m.slot: iter([each for each in mentions if each.slot == m.slot]) for m in mentions}
    return [next(waiting[mention.slot]) for mention in entry.pattern.mentions]


def _linked_values(question: Question, linked: Linked) -> Iterator[Mention]:
    """Also without a last word: in "the Ohio river", the longest stored value is not the one."""
    for link in linked.links:
        if link.kind == "value" and (span := question.touched(link.start, link.end)):
            for last in span[-2:]:
                if value := question.value_at(span[0], last + 1):
                    yield value
