"""A small model takes an example's end of a ranking, or the first date that it sees."""

import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.judging.roles import Roles
from sqlrecall.generation.judging.wishes import descends, negations
from sqlrecall.generation.prompting.briefing import Briefing
from sqlrecall.generation.queries.scopes import origin, sources_of
from sqlrecall.question.phrases import SUPERLATIVE

_BY_TIME = re.compile(r"\b(?:most recent|latest|newest|last|earliest|oldest|first) $", re.I)


def turn_extreme_round(tree: exp.Select, roles: Roles, briefing: Briefing) -> Iterator[str]:
    """MIN(price) for "the most expensive", where each has just that one extreme."""
    context, question = roles.context, roles.context.linked.question
    extremes = list(tree.find_all(exp.Max, exp.Min, exp.Ordered))
    if len(extremes) != 1 or len(SUPERLATIVE.findall(question)) != 1 or negations(question):
        return
    (extreme,) = extremes
    place = origin(extreme.this, context.catalog)
    is_ranking = not isinstance(extreme, exp.Ordered) or tree.args.get("limit")
    if extreme.expressions or not (place and is_ranking and roles.is_measured_by(place)):
        return
    wanted = descends(context.linked, place[1])
    if wanted is None or wanted == bool(isinstance(extreme, exp.Max) or extreme.args.get("desc")):
        return
    if isinstance(extreme, exp.Ordered):
        # Missing values must not come out on top.
        extreme.replace(exp.Ordered(this=extreme.this, desc=wanted or None, nulls_first=False))
    else:
        extreme.replace((exp.Max if wanted else exp.Min)(this=extreme.this))
    yield f"Took the {'highest' if wanted else 'lowest'} {place[1]}, as the question does."


def rank_by_the_named_tables_date(
    tree: exp.Select, roles: Roles, briefing: Briefing
) -> Iterator[str]:
    """The most recent order goes by the order's date, and not by the customer's."""
    context, question = roles.context, roles.context.linked.question
    named = [
        link.targets[0].table
        for link in context.linked.links
        if link.kind == "table" and _BY_TIME.search(question[: link.start])
    ]
    sources = [s for s in sources_of(tree, context.catalog) if s.table and [s.table.name] == named]
    if len(sources) != 1 or sources[0].table is None:
        return
    dates = [column.name for column in sources[0].table.columns if column.kind == "time"]
    for extreme in list(tree.find_all(exp.Max, exp.Min, exp.Ordered)) if len(dates) == 1 else ():
        place = origin(extreme.this, context.catalog)
        is_a_date = (
            place and context.column_at(place).kind == "time" and extreme.parent_select is tree
        )
        if place and is_a_date and place[0] != named[0] and not roles.names(place):
            extreme.set("this", context.column(dates[0], sources[0]))
            yield f"Ranked by {named[0]}.{dates[0]}, and not by {'.'.join(place)}."
