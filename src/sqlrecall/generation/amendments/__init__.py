"""Hold a small model's query to its question, where it makes a slip that larger models do not."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from sqlrecall.generation.amendments import columns, copies, extremes, periods
from sqlrecall.generation.judging.roles import Roles
from sqlrecall.generation.prompting.briefing import Briefing

# An amendment changes the tree in place, and yields a sentence for each change.
Amendment = Callable[[exp.Select, Roles, Briefing], Iterator[str]]

AMENDMENTS: tuple[Amendment, ...] = (
    copies.drop_copied_conditions,
    periods.keep_to_the_period,
    extremes.rank_by_the_named_tables_date,
    extremes.turn_extreme_round,
    columns.drop_unasked_columns,
)


def amend(tree: exp.Query, roles: Roles, briefing: Briefing) -> tuple[exp.Query, list[str]]:
    if not isinstance(tree, exp.Select):
        return tree, []
    tree = tree.copy()
    return tree, [note for step in AMENDMENTS for note in step(tree, roles, briefing)]
