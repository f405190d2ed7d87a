"""Doubts about a query's aggregates, groups, order and limit."""

import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.judging import wishes
from sqlrecall.generation.judging.measures import ranks_by_measure
from sqlrecall.generation.judging.reading import Doubt, Reading
from sqlrecall.generation.judging.subjects import ASKS_WHO, rows_asked_for
from sqlrecall.question.phrases import SUPERLATIVE

_EXTREMES = {"most", "least", "max", "min"}
_OF_GROUPS = {"count", "sum", "avg", "each", "by", "distinct"}
_OF_HAVING = {"more", "less", "not", "both", "than"}
_ONE = re.compile(
    r"\b(?:first|last|one|an? (?:single|example)|major|main|predomin|lead)|第一|首", re.I
)
_TOTALS = {"count", "sum", "avg", *_EXTREMES}
_ASKS_FOR_ROWS = re.compile(r"(?:(?P<which>which)|list)\b(?!.*number)", re.IGNORECASE)


def missing_aggregates(reading: Reading) -> Iterator[Doubt]:
    cues, tree = reading.cues, reading.tree
    extreme = (exp.Max, exp.Min, exp.Order if "sort" in cues else exp.Limit)
    for cue in sorted(cues.keys() & {"avg", *_EXTREMES}):
        if not tree.find(*((exp.Avg,) if cue == "avg" else extreme)):
            yield Doubt("missing aggregate", cues[cue], 1.5)
    totals = any(item.find(exp.Count, exp.Sum) for item in tree.selects)
    if cues.get("count") in ("many", "count") and not totals:
        yield Doubt("missing aggregate", "count", 1)


def unasked_aggregates(reading: Reading) -> Iterator[Doubt]:
    cues, tree, question = reading.cues.keys(), reading.tree, reading.context.linked.question
    shown = [item.unalias() for item in tree.selects]
    if any(isinstance(item, exp.Count) for item in shown) and not cues & {"count", "sum"}:
        yield Doubt("unasked count", "", 0.7)
    is_a_list = _ASKS_FOR_ROWS.match(question)
    wants_rows = ASKS_WHO.search(question) or (
        is_a_list
        and (not cues & _TOTALS or (is_a_list["which"] and rows_asked_for(reading.context)))
    )
    if wants_rows and all(isinstance(item, exp.AggFunc) for item in shown):
        yield Doubt("unasked total", "", 1.5)
    by_count = any(key.find(exp.Count) for key in tree.find_all(exp.Ordered))
    if by_count and ranks_by_measure(question) and "count" not in cues:
        yield Doubt("unasked count", "rank", 1.5)


def wrong_groups(reading: Reading) -> Iterator[Doubt]:
    cues, tree, linked = reading.cues.keys(), reading.tree, reading.context.linked
    totals = [item.find(exp.AggFunc) for item in tree.selects]
    is_broken_down = "each" in cues or any(
        link.kind == "column" and linked.question[: link.start].endswith(" by ")
        for link in linked.links[-1:]
    )
    if is_broken_down and all(totals) and not tree.find(exp.Group):
        yield Doubt("missing group", "", 1.5)
    tests_unasked = tree.args.get("having") and not (reading.values or cues & _OF_HAVING)
    shows_unasked = tree.args.get("group") and any(totals) and not cues & _OF_GROUPS
    if (tests_unasked or shows_unasked) and not _asks_for_an_extreme(reading):
        yield Doubt("unasked group", "", 1.5)


def unasked_limit(reading: Reading) -> Iterator[Doubt]:
    limit = reading.tree.args.get("limit")
    wants_one = _asks_for_an_extreme(reading) or _ONE.search(reading.context.linked.question)
    if limit and reading.value_in(limit) is None and not wants_one:
        yield Doubt("unasked limit", "", 1)


def wrong_directions(reading: Reading) -> Iterator[Doubt]:
    for order in reading.tree.find_all(exp.Order):
        first = order.expressions[0]
        wanted = wishes.descends(reading.context.linked, first.this.name)
        if wanted is not None and wanted != bool(first.args.get("desc")):
            yield Doubt("wrong direction", first.this.name, 1)


def _asks_for_an_extreme(reading: Reading) -> bool:
    question = reading.context.linked.question
    return bool(reading.cues.keys() & _EXTREMES or SUPERLATIVE.search(question))
