"""Reasons to doubt a query that runs: where it and the question do not match."""

from collections.abc import Callable, Iterator

from sqlrecall.generation.judging import columns, conditions, operations
from sqlrecall.generation.judging.reading import Doubt, Reading

CHECKS: tuple[Callable[[Reading], Iterator[Doubt]], ...] = (
    conditions.unused_values,
    conditions.ignored_times,
    conditions.invented_values,
    conditions.echoed_values,
    conditions.wrong_comparisons,
    conditions.wrong_negation,
    conditions.wrong_connective,
    operations.missing_aggregates,
    operations.unasked_aggregates,
    operations.wrong_groups,
    operations.unasked_limit,
    operations.wrong_directions,
    columns.unused_names,
    columns.unasked_columns,
    columns.unnamed_rows,
    columns.repeated_columns,
    columns.idle_joins,
    columns.false_joins,
    columns.loose_groups,
    columns.multiplied_sums,
)
# A confirmed example with the same names and structure answers these.
SETTLED_BY_PRECEDENT = {"unasked column", "idle table", "false join", "loose group", "unnamed rows"}
# These say only that a query is not as we would have put it; any other, that it is wrong.
MATTERS_OF_FORM = {"unasked column", "unused column", "unused table", "idle table", "half a name"}
# A query of our own making with one of these is worse than no answer.
DISQUALIFYING = {
    "unused value",
    "wrong negation",
    "multiplied sum",
    "unasked limit",
    "unasked total",
}


def find_doubts(reading: Reading) -> list[Doubt]:
    return [doubt for check in CHECKS for doubt in check(reading)]
