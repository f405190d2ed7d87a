"""How well a column suits a place in a query, by the words around its name in the question.

A misfit is 0 where the question plainly asks for that use, and about 2 where nothing does.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from sqlrecall.generation.judging.measures import is_about_time, is_measure, measures_in
from sqlrecall.generation.judging.subjects import (
    is_flag,
    is_label,
    is_own_name,
    own_words,
    people_asked_for,
)
from sqlrecall.generation.judging.wishes import cues_of, is_year, stated_values
from sqlrecall.generation.judging.wording import Wording
from sqlrecall.generation.queries.context import Context
from sqlrecall.question.vocabulary import STOP_WORDS
from sqlrecall.question.words import tokenize
from sqlrecall.sql.catalog import Table
from sqlrecall.types import Link, Place

UNASKED = 1.8
SHOWN, COUNTED, SORTED, GROUPED, TESTED = "shown", "count", "sorted", "grouped", "tested"
_AGGREGATES = ("avg", "sum", "max", "min")
_CUES_OF = {
    "avg": {"avg"},
    "sum": {"sum", "count"},
    "max": {"max", "most"},
    "min": {"min", "least"},
    COUNTED: {"count", "distinct"},
    SORTED: {"sort", "by", "asc", "desc", "most", "least", "max", "min"},
    GROUPED: {"each", "by", "distinct"},
    TESTED: {"more", "less", "than", "most", "least", "max", "min", "not"},
}
_NOT_SHOWN = {*_AGGREGATES, "most", "least", "sort", "by", "more", "less"}


def role_of(column: exp.Expr) -> str | None:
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
    return SHOWN if holder is select else holder.key if holder.key in _CUES_OF else None


@dataclass(frozen=True)
class Roles:
    context: Context
    favoured: frozenset[Place] = frozenset()  # the columns that the model reached for

    def misfit(self, role: str, place: Place, value: Link | None = None) -> float:
        """`value` is what a tested column is compared with, if the question states it."""
        if value and value.kind == "value":
            homes = [target.place for target in value.targets]
            return min(0.3 * homes.index(place), 0.9) if place in homes else 2 * UNASKED
        if self.names(place) and is_flag(self.context.column_at(place)):
            return 0 if role == TESTED else 1  # "active members" are those where it is true
        readings = [
            self._as_named(role, link, value) + min(0.3 * rank, 0.6) + 0.5 * (1 - link.score)
            for link, rank in self._naming.get(place, ())
        ]
        best = min([*readings, self._as_implied(role, place, value)])
        return best + self._oddness(role, place, value)

    def names(self, place: Place | None) -> bool:
        """Whether a word of the question may be this column's name."""
        return place in self._naming

    def is_measured_by(self, place: Place) -> bool:
        """Whether a word such as "cheapest" or "latest" goes by this column."""
        return is_measure(self.context.column_at(place), self._measures)

    def _as_named(self, role: str, link: Link, value: Link | None) -> float:
        wording = self._wording
        before, after = wording.before(link), wording.after(link)
        if role == SHOWN:
            compared = after & {"more", "less"} or self._is_compared(link)
            other_use = before & _NOT_SHOWN or compared
            return 1.2 if other_use and "each" not in before else 0
        if value:
            return min(0.4 * wording.gap(link, value), 1.3)
        near = before | (after - {"by"} if role in (SORTED, TESTED) else set())
        return 0 if near & _CUES_OF[role] else {GROUPED: 0.3, TESTED: 0.9}.get(role, 0.8)

    def _is_compared(self, name: Link) -> bool:
        places = {target.place for target in name.targets}
        return any(
            self._wording.gap(name, value) == 0
            and (not value.targets or places & {t.place for t in value.targets})
            for value in stated_values(self.context.linked)
        )

    def _as_implied(self, role: str, place: Place, value: Link | None) -> float:
        table = self.context.table_named(place[0])
        misfit = UNASKED - 0.7 * (place in self.favoured)
        misfit -= 0.4 * bool(own_words(table, place[1]) & self._said)
        if role in (SHOWN, COUNTED, GROUPED) or (value and value.kind == "text"):
            return min(misfit, self._as_subject(role, table, place[1]))
        dated = value and (value.kind == "date" or is_year(value))
        if self.is_measured_by(place) or (dated and is_about_time(self.context.column_at(place))):
            return 0.3 - 0.1 * (place in self.favoured) - 0.1 * self._is_beside(table, value)
        return min(misfit, 0.9) if role == SORTED and is_label(table, place[1]) else misfit

    def _as_subject(self, role: str, table: Table, column: str) -> float:
        """Of a column that stands for its table's rows, as a name does for "which customers"."""
        subject = self._subjects.get(table.name)
        if subject is not None and is_label(table, column):
            return subject + (0.2 if is_own_name(table, column) else 0.6)
        if subject is not None and table.primary_key == (column,):
            return subject + (0.8 if role == SHOWN else 0.2)
        is_key = role in (COUNTED, GROUPED) and self._is_key((table.name, column))
        return 0.6 if is_key else UNASKED

    def _oddness(self, role: str, place: Place, value: Link | None) -> float:
        """Of arithmetic on words or on keys."""
        ranked = role == SORTED and not {"sort", "asc", "desc"} & set(self._wording.items)
        compared = role == TESTED and (value is None or value.kind == "number")
        if role not in _AGGREGATES and not ranked and not compared:
            return 0
        is_text = self.context.column_at(place).kind == "text"
        # Numbers and dates are often stored as text.
        stored = self.context.database.values().get(place, ["0"])[:3]
        numeric = any(value.lstrip("-$ ")[:1].isdigit() for value in stored)
        return 1.5 if is_text and not numeric else 0.7 * self._is_key(place)

    def _is_beside(self, table: Table, value: Link | None) -> bool:
        """Whether this is the table named last before the value: "a concert in 2014"."""
        links = [link for link in self.context.linked.links if value and link.end <= value.start]
        return any(t.table == table.name for link in links[-1:] for t in link.targets[:1])

    def _is_key(self, place: Place) -> bool:
        keys = self.context.graph.neighbours(place[0])
        return self.context.table_named(place[0]).primary_key == place[1:] or any(
            (key.table, *key.columns) == place for _, key in keys
        )

    @cached_property
    def cues(self) -> dict[str, str]:
        return cues_of(self.context.linked)

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.context.linked)

    @cached_property
    def _said(self) -> set[str]:
        return {word.stem for word in tokenize(self.context.linked.question)} - STOP_WORDS

    @cached_property
    def _measures(self) -> set[str]:
        return measures_in(self.context.linked.question)

    @cached_property
    def _naming(self) -> dict[Place, list[tuple[Link, int]]]:
        found = defaultdict(list)
        for link in self.context.linked.links:
            for rank, target in enumerate(link.targets if link.kind == "column" else ()):
                found[target.place].append((link, rank))
        return found

    @cached_property
    def _subjects(self) -> dict[str, float]:
        """The tables whose rows may be what is asked for, each with its misfit as such."""
        found: dict[str, float] = {}
        names = [
            link
            for link in self.context.linked.links
            if link.kind == "table"
            or (
                link.kind == "column" and not is_flag(self.context.column_at(link.targets[0].place))
            )
        ]
        for position, link in enumerate(names):
            leads = position == 0 or "each" in self._wording.before(link)
            for target in link.targets[:2]:
                if target.column is None:
                    found.setdefault(target.table, 0.0 if leads else 0.7)
        return found | dict.fromkeys(people_asked_for(self.context), 0.0)
