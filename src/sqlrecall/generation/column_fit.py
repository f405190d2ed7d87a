"""How well a column suits a place in a query, by what the question does with its name.

A misfit is 0 where the question plainly asks for that use, and about 2 where nothing does.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from sqlrecall.checks.findings import Context
from sqlrecall.question.columns import (
    holds_people,
    is_flag,
    is_label,
    is_measured_by,
    is_own_label,
    own_words,
)
from sqlrecall.question.grammar import BOUNDS
from sqlrecall.question.question import Question, Token
from sqlrecall.question.words import stem
from sqlrecall.sql.catalog import Column, Table
from sqlrecall.types import Place

UNASKED = 1.8
SHOWN, COUNTED, SORTED, GROUPED, TESTED = "shown", "count", "sorted", "grouped", "tested"
_AGGREGATES = ("avg", "sum", "max", "min")


def use_of(column: exp.Expr) -> str | None:
    """What a query does with a column; None where that only follows from the rest."""
    select = column.find_ancestor(exp.Join, exp.Select)
    if not isinstance(select, exp.Select):
        return None
    holder = column.find_ancestor(exp.AggFunc, exp.Predicate, exp.Ordered, exp.Group, exp.Select)
    if isinstance(holder, exp.Predicate):
        return None if holder.args.get("query") else TESTED
    if isinstance(holder, exp.Ordered | exp.Group):
        return SORTED if isinstance(holder, exp.Ordered) else GROUPED
    if holder is None or select.parent_select:
        return None
    return (
        SHOWN if holder is select else holder.key if holder.key in (COUNTED, *_AGGREGATES) else None
    )


@dataclass(frozen=True)
class ColumnFit:
    context: Context
    favoured: frozenset[Place] = frozenset()  # the columns that the model reached for

    @property
    def question(self) -> Question:
        return self.context.question

    def misfit(self, use: str, place: Place, value: Token | None = None) -> float:
        """`value` is what a tested column is compared with, if the question states it."""
        if value and value.kind == "value":
            homes = [target.place for target in value.targets]
            return min(0.3 * homes.index(place), 0.9) if place in homes else 2 * UNASKED
        if self.is_named(place) and is_flag(self._column(place)):
            return 0 if use == TESTED else 1  # "active members" are those where it is true
        readings = [
            self._as_named(use, name, value) + min(0.3 * rank, 0.6) + 0.5 * (1 - name.score)
            for name, rank in self._naming.get(place, ())
        ]
        return min([*readings, self._as_implied(use, place, value)]) + self._oddness(
            use, place, value
        )

    def is_named(self, place: Place | None) -> bool:
        return place in self._naming

    def _column(self, place: Place) -> Column:
        column = self.context.table_named(place[0]).column(place[1])
        assert column
        return column

    def _as_named(self, use: str, name: Token, value: Token | None) -> float:
        uses = self._uses[name]
        if use == SHOWN:
            return 1.2 if uses - {GROUPED, COUNTED} and GROUPED not in uses else 0
        if value:
            if any(
                c.name == name and value in c.values
                for c in (*self.question.conditions, *self.question.periods)
            ):
                return 0
            first, last = sorted((name.start, value.start))
            between = (
                t for t in self.question.tokens if first < t.start < last and t.role not in BOUNDS
            )
            return min(
                0.4 * sum(not t.is_silent or t.role in ("and", ",", ".") for t in between), 1.3
            )
        return 0 if use in uses else {GROUPED: 0.3, TESTED: 0.9}.get(use, 0.8)

    def _as_implied(self, use: str, place: Place, value: Token | None) -> float:
        table = self.context.table_named(place[0])
        misfit = (
            UNASKED
            - 0.7 * (place in self.favoured)
            - 0.4 * bool(own_words(table, place[1]) & self._said)
        )
        if use in (SHOWN, COUNTED, GROUPED) or (value and value.kind == "text"):
            return min(misfit, self._as_subject(use, table, place[1]))
        measures = {token.detail for token in self.question.tokens} | (
            {"time"} if value and value.periods else set()
        )
        if any(is_measured_by(self._column(place), measure) for measure in measures):
            return 0.3 - 0.1 * (place in self.favoured) - 0.1 * self._is_beside(table, value)
        return min(misfit, 0.9) if use == SORTED and is_label(table, place[1]) else misfit

    def _as_subject(self, use: str, table: Table, column: str) -> float:
        """Of a column that stands for its table's rows, as a name does for "which customers"."""
        subject = self._subjects.get(table.name)
        if subject is not None and is_label(table, column):
            return subject + (0.2 if is_own_label(table, column) else 0.6)
        if subject is not None and table.primary_key == (column,):
            return subject + (0.8 if use == SHOWN else 0.2)
        return 0.6 if use in (COUNTED, GROUPED) and self._is_key((table.name, column)) else UNASKED

    def _oddness(self, use: str, place: Place, value: Token | None) -> float:
        """Of arithmetic on words or on keys."""
        is_ranked = use == SORTED and not any(r.only_sorts for r in self.question.rankings)
        is_compared = use == TESTED and (value is None or value.kind == "number")
        if use not in _AGGREGATES and not is_ranked and not is_compared:
            return 0
        # Numbers and dates are often stored as text.
        stored = self.context.database.values().get(place, ["0"])[:3]
        is_numeric = any(value.lstrip("-$ ")[:1].isdigit() for value in stored)
        return (
            1.5
            if self._column(place).kind == "text" and not is_numeric
            else 0.7 * self._is_key(place)
        )

    def _is_beside(self, table: Table, value: Token | None) -> bool:
        """Whether this is the table named last before the value: "a concert in 2014"."""
        links = [link for link in self.question.links if value and link.end <= value.start]
        return any(t.table == table.name for link in links[-1:] for t in link.targets[:1])

    def _is_key(self, place: Place) -> bool:
        keys = self.context.graph.neighbours(place[0])
        is_own = self.context.table_named(place[0]).primary_key == place[1:]
        return is_own or any((key.table, *key.columns) == place for _, key in keys)

    @cached_property
    def _said(self) -> set[str]:
        return {
            stem(word) for t in self.question.tokens if not t.is_silent for word in t.text.split()
        }

    @cached_property
    def _uses(self) -> dict[Token | None, set[str]]:
        """What the question does with each name, other than ask to see it."""
        question, uses = self.question, defaultdict[Token | None, set[str]](set)
        for one in question.aggregates:
            uses[one.subject] |= {
                one.function,
                *((SORTED, TESTED) if one.function in ("max", "min") else ()),
            }
        for ranking in question.rankings:
            uses[ranking.by] |= (
                {SORTED}
                if ranking.only_sorts
                else {SORTED, TESTED, "max" if ranking.descending else "min"}
            )
        for condition in (*question.conditions, *question.periods):
            uses[condition.name].add(TESTED)
        for group in question.groups:
            uses[group.subject].add(GROUPED)
        for at, token in enumerate(said := [t for t in question.tokens if not t.is_silent]):
            near = said[max(at - 1, 0) : at + 2]
            if token.role in (*BOUNDS, "not") and token in question.rest:
                for name in near:
                    uses[name].add(TESTED)
            elif token.role == "distinct":
                uses[near[-1]] |= {COUNTED, GROUPED}
        return uses

    @cached_property
    def _naming(self) -> dict[Place, list[tuple[Token, int]]]:
        found = defaultdict(list)
        for link in self.question.links:
            for rank, target in enumerate(link.targets if link.kind == "column" else ()):
                found[target.place].append((link, rank))
        return found

    @cached_property
    def _subjects(self) -> dict[str, float]:
        """The tables whose rows may be what is asked for, each with its misfit as such."""
        found: dict[str, float] = {}
        links = self.question.links
        names = [
            k
            for k in links
            if k.kind == "table"
            or (k.kind == "column" and not is_flag(self._column(k.targets[0].place)))
        ]
        for position, name in enumerate(names):
            leads = position == 0 or GROUPED in self._uses[name]
            for target in (target for target in name.targets[:2] if target.column is None):
                found.setdefault(target.table, 0.0 if leads else 0.7)
        return found | dict.fromkeys(people_asked_for(self.context), 0.0)


def people_asked_for(context: Context) -> list[str]:
    """The tables that a question's "who" may stand for."""
    question = context.question
    is_asked = any(
        t.role == "who" and (not t.start or question.language == "zh") for t in question.tokens
    )
    return [
        name for name in question.tables if is_asked and holds_people(context.table_named(name))
    ]
