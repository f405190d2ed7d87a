"""Doubts about the tables and columns that a query uses, and how it joins and groups them."""

import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.judging.implied import may_be_meant
from sqlrecall.generation.judging.reading import Doubt, Reading
from sqlrecall.generation.judging.roles import GROUPED, TESTED, role_of
from sqlrecall.generation.judging.subjects import is_label, rows_asked_for
from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.keys import identified
from sqlrecall.generation.queries.scopes import origin, sources_of
from sqlrecall.generation.queries.times import stored_moment
from sqlrecall.question.words import name_words
from sqlrecall.types import Place

_PERIOD = re.compile(r"\b(?:year|quarter|month|week|day|dai|annual|hour)|[年季月周天日]", re.I)


def unused_names(reading: Reading) -> Iterator[Doubt]:
    used = {place for _, place in reading.columns}
    everything = any(item.is_star for item in reading.tree.selects)
    for link in reading.context.linked.links:
        # "The number of orders" may be a column, or just a count.
        counted = link.text.lower().startswith("number of") and reading.tree.find(exp.Count)
        present = any(
            t.place in used or (t.table in reading.tables and (everything or not t.column))
            for t in link.targets
        )
        if link.kind in ("table", "column") and not present and not counted:
            weight = 1.5 if link.kind == "column" else 1
            yield Doubt(f"unused {link.kind}", link.text, weight * link.score)


def unasked_columns(reading: Reading) -> Iterator[Doubt]:
    if not reading.context.linked.tables:
        return  # the question is in other words than the schema, perhaps another language
    uses = {
        (role, place, reading.value_in(node.parent) if role == TESTED else None): None
        for node, place in reading.columns
        if (role := role_of(node)) and role != GROUPED
        if not may_be_meant(node.parent, reading.context) and not _is_asked_period(node, reading)
    }
    for role, place, value in uses:
        if (misfit := reading.roles.misfit(role, place, value)) > 0.05:
            yield Doubt("unasked column", f"{place[1]} ({role})", misfit)


def _is_asked_period(column: exp.Column, reading: Reading) -> bool:
    """Whether a date's year or month is taken, for a question that says "per year"."""
    call = column.find_ancestor(exp.Func, exp.Select)
    is_worked_on = not isinstance(call, exp.AggFunc | exp.Connector | exp.Select | None)
    says_period = is_worked_on and _PERIOD.search(reading.context.linked.question)
    return bool(says_period and stored_moment(column, reading.context))


def unnamed_rows(reading: Reading) -> Iterator[Doubt]:
    """The answer to "which employees" says who they are, by the whole of their names."""
    context, asked_about = reading.context, rows_asked_for(reading.context)
    places = [origin(item.unalias(), context.catalog) for item in reading.tree.selects]
    for name in {place[0] for place in places if place} if not reading.tree.is_star else ():
        table = context.table_named(name)
        labels = {column.name for column in table.columns if is_label(table, column.name)}
        shown = {place[1] for place in places if place and place[0] == name}
        if name in asked_about and labels and shown.isdisjoint((*labels, *table.primary_key)):
            yield Doubt("unnamed rows", name, 1.5)
        halves = {label for label in labels if {"first", "last"} & set(name_words(label))}
        is_named = any(reading.roles.names((name, half)) for half in halves)
        if len(halves & shown) == 1 < len(halves) and not is_named:
            yield Doubt("half a name", name, 1.2)


def repeated_columns(reading: Reading) -> Iterator[Doubt]:
    items = [item.unalias() for item in reading.tree.selects]
    if len(set(items)) < len(items):
        yield Doubt("repeated column", "", 3)


def idle_joins(reading: Reading) -> Iterator[Doubt]:
    context = reading.context
    used = {table for node, (table, _) in reading.columns if not node.find_ancestor(exp.Join)}
    used |= {target.table for link in context.linked.links for target in link.targets[:1]}
    for table in sorted(reading.tables - set(context.graph.connect(sorted(used & reading.tables)))):
        yield Doubt("idle table", table, 1)


def false_joins(reading: Reading) -> Iterator[Doubt]:
    context = reading.context
    for node in reading.tree.find_all(exp.EQ, exp.In, exp.Except, exp.Intersect):
        if isinstance(node, exp.SetOperation):
            pairs = list(zip(node.left.selects, node.right.selects, strict=False))
        elif query := node.args.get("query"):
            pairs = [(node.this, shown) for shown in query.unnest().selects[:1]]
        else:
            pairs = [(node.this, node.expression)]
        idle = isinstance(node, exp.EQ) and node.this == node.expression
        if idle or not all(_related(*pair, context) for pair in pairs):
            yield Doubt("false join", context.text(node)[:80], 3)


def _related(one: exp.Expr, other: exp.Expr, context: Context) -> bool:
    left, right = origin(one, context.catalog), origin(other, context.catalog)
    if left is None or right is None or left == right:
        return True
    alike = set(name_words(left[1])) & set(name_words(right[1])) - {"id"}
    return bool(alike or identified(left, context) & identified(right, context))


def loose_groups(reading: Reading) -> Iterator[Doubt]:
    context = reading.context
    for select in reading.tree.find_all(exp.Select):
        group = select.args.get("group")
        keys = {origin(key, context.catalog) for key in group.expressions} if group else set()
        items = [item.unalias() for item in select.expressions]
        shown = {origin(item, context.catalog) for item in items} - {None}
        for place in filter(None, keys):
            is_row = context.table_named(place[0]).primary_key == place[1:]
            if is_row and not _is_repeated(place, select, context):
                yield Doubt("groups of one", place[1], 1)
        if shown and not group and any(isinstance(i, exp.Count | exp.Sum | exp.Avg) for i in items):
            yield Doubt("loose group", "", 2)
        by_key = any(not place or identified(place, context) for place in keys)
        if keys and shown and not keys & shown and not by_key:
            yield Doubt("loose group", "", 1)


def multiplied_sums(reading: Reading) -> Iterator[Doubt]:
    for node, place in reading.columns:
        select = node.parent_select
        if (
            isinstance(node.parent, exp.Sum)
            and select
            and _is_repeated(place, select, reading.context)
        ):
            yield Doubt("multiplied sum", place[1], 1)


def _is_repeated(place: Place, select: exp.Select, context: Context) -> bool:
    """Whether the select also reads a table that has several rows for one of this table's."""
    tables = {source.table.name for source in sources_of(select, context.catalog) if source.table}
    keys = (key for _, key in context.graph.neighbours(place[0]))
    return any(key.target == place[0] != key.table and key.table in tables for key in keys)
