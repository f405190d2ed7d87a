"""A small model often shows every column of the rows that it was asked to name."""

import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.judging.roles import SHOWN, Roles
from sqlrecall.generation.judging.subjects import is_label
from sqlrecall.generation.prompting.briefing import Briefing
from sqlrecall.generation.queries.scopes import origin

_ASKS_FOR_MORE = re.compile(
    r"\b(?:info|detail|everything|record|data\b|row|and\b|as well|along|together|with their)"
    r"|, |信息|详|资料|[和及与、，]",
    re.IGNORECASE,
)
_ASKED = 0.7  # the most misfit of a column that the question asks to see


def drop_unasked_columns(tree: exp.Select, roles: Roles, briefing: Briefing) -> Iterator[str]:
    """Only beside the rows' own name, and not where the team's examples show such columns."""
    context = roles.context
    places = [origin(item, context.catalog) for item in tree.expressions]
    is_plain = all(places) and not any(map(tree.args.get, ("group", "distinct")))
    by_position = any(key.this.is_int for key in tree.find_all(exp.Ordered))
    if not is_plain or by_position or _ASKS_FOR_MORE.search(context.linked.question):
        return
    asked = [place for place in places if place and roles.misfit(SHOWN, place) <= _ASKED]
    if not any(is_label(context.table_named(table), column) for table, column in asked):
        return
    examples = (context.database.parse(shot.sql) for shot in briefing.precedents)
    customary = {name.casefold() for example in examples for name in example.named_selects}
    for item, place in zip(list(tree.expressions), places, strict=True):
        if place not in asked and item.name.casefold() not in customary and not roles.names(place):
            item.pop()
    if left_out := len(places) - len(tree.expressions):
        yield f"Left out {left_out} of the columns, which the question does not ask for."
