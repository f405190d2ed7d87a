"""Puts a question's values into an example's syntax tree."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import sqlglot
from sqlglot import exp

from sqlrecall.database import Database
from sqlrecall.errors import QueryError
from sqlrecall.reuse.companions import companions_hold
from sqlrecall.reuse.labels import relabel
from sqlrecall.reuse.mentions import Mention
from sqlrecall.reuse.numbers import bind_quantity, keeps_ranges
from sqlrecall.reuse.plans import Plan
from sqlrecall.reuse.sites import Site
from sqlrecall.reuse.texts import TextBinder
from sqlrecall.sql.dialects import render


@dataclass(frozen=True)
class Binding:
    plan: Plan
    mentions: Sequence[Mention]  # one for each of the plan's slots
    literals: dict[Site, str]  # those that change

    @cached_property
    def query(self) -> Hashable:
        """Equal for bindings that give the same query, aliases apart."""
        texts = (self.literals.get(site, site.node.name) for site in self.plan.sites)
        return self.plan.shape, tuple(texts)

    def sql(self, database: Database) -> str:
        if not self.literals:
            return self.plan.pattern.example.sql
        tree = self.plan.tree.copy()
        nodes = list(tree.find_all(exp.Literal, bfs=False))
        for site, text in self.literals.items():
            node = nodes[site.place]
            if node.is_string or text[0] not in "+-":
                node.set("this", text)
            else:
                old = node.parent if isinstance(node.parent, exp.Neg) else node
                old.replace(exp.Literal.number(text.removeprefix("+")))
        pairs = zip(self.plan.pattern.mentions, self.mentions, strict=True)
        relabel(tree, [(old, new) for old, new in pairs if not new.same_as(old)], self.plan.catalog)
        for each in tree.walk():
            each.pop_comments()
        return _edit_in_place(self.plan, tree, database) or render(tree, database.dialect)


def _edit_in_place(plan: Plan, tree: exp.Query, database: Database) -> str | None:
    """The example's own text and layout with the tree's new values, if that parses to the tree."""
    sql, edits = plan.pattern.example.sql, {}
    if any(token.comments for token in sqlglot.tokenize(sql, database.dialect)):
        return None  # they may speak of the old values
    for old, new in zip(plan.tree.walk(), tree.walk(), strict=False):
        if isinstance(old, exp.Literal | exp.Identifier) and old != new:
            if "start" not in old.meta:
                return None
            edits[old.meta["start"], old.meta["end"] + 1] = new.sql(database.dialect)
    for (start, end), text in sorted(edits.items(), reverse=True):
        sql = sql[:start] + text + sql[end:]
    with suppress(QueryError):
        if database.parse(sql) == tree:
            return sql
    return None


def bind(
    plan: Plan,
    mentions: Sequence[Mention],
    texts: TextBinder,
    database: Database,
    is_open: Callable[[int], bool],
) -> Binding | None:
    """`is_open` says of a slot whether the library shows that any value will do there."""
    literals: dict[Site, str] = {}
    for i, (slot, new) in enumerate(zip(plan.slots, mentions, strict=True)):
        if new.same_as(slot.mention):
            continue
        if new.quantity:
            bound = bind_quantity(plan, slot, new.quantity)
        else:
            bound = texts.bind(slot, new, partial(is_open, i))
        if bound is None or not companions_hold(plan, bound, database, partial(is_open, i)):
            return None
        literals |= bound
    if not keeps_ranges(plan, [mention.quantity for mention in mentions]):
        return None
    return Binding(plan, mentions, literals)
