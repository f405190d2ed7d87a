"""A beam search for the columns that best fill a skeleton's blanks."""

import heapq
from dataclasses import dataclass

from sqlrecall.generation.judging.roles import GROUPED, SHOWN, TESTED, Roles
from sqlrecall.types import Link, Place

Choice = tuple[Place | None, ...]
MAX_TABLES = 6
OPTIONS = 6  # columns tried in a blank
BEAM = 24
KEPT = 3
TABLE_COST = 0.5
UNUSED_COST = 1.5


@dataclass(frozen=True)
class Blank:
    role: str | None
    value: Link | None  # what the column is compared with
    twin: int | None  # the blank whose column this one repeats


def best_columns(blanks: list[Blank], roles: Roles) -> list[Choice]:
    places = _places(roles)
    beam: list[tuple[float, Choice]] = [(0.0, ())]
    for blank in blanks:
        role = blank.role or TESTED
        ranked = [(roles.misfit(role, place, blank.value), place) for place in places]
        ranked = heapq.nsmallest(OPTIONS, ranked, key=lambda option: option[0])
        grown = [
            (cost + more + TABLE_COST * _is_new_table(place, chosen), (*chosen, place))
            for cost, chosen in beam
            for more, place in _options(blank, chosen, blanks, ranked, roles)
        ]
        beam = heapq.nsmallest(BEAM, grown, key=lambda entry: entry[0])
    beam.sort(key=lambda entry: entry[0] + _unused(entry[1], roles))
    # The same columns in another order are the same choice.
    distinct: dict[object, Choice] = {}
    for _, chosen in beam:
        distinct.setdefault(frozenset(zip(blanks, chosen, strict=True)), chosen)
    return list(distinct.values())[:KEPT]


def _options(
    blank: Blank,
    chosen: Choice,
    blanks: list[Blank],
    ranked: list[tuple[float, Place]],
    roles: Roles,
) -> list[tuple[float, Place | None]]:
    if blank.twin is not None and blank.twin < len(chosen):
        return [(0.0, chosen[blank.twin])]
    if blank.role is None:
        return [(0.0, None)]  # a key, which the FROM clauses settle
    taken = [
        place for other, place in zip(blanks, chosen, strict=False) if other.role == blank.role
    ]
    shown = [p for b, p in zip(blanks, chosen, strict=False) if b.role == SHOWN and p]
    if blank.role == GROUPED and shown:
        return [(0.0, shown[0])]
    if blank.role == TESTED:
        # "In 2013 and 2016" tests one column twice.
        again = taken[-1:] if blank.value and blank.value.kind != "value" else []
        return [*ranked, *((0.2, place) for place in again)]
    return [(misfit, place) for misfit, place in ranked if place not in taken]


def _is_new_table(place: Place | None, chosen: Choice) -> bool:
    return place is not None and all(other is None or other[0] != place[0] for other in chosen)


def _unused(chosen: Choice, roles: Roles) -> float:
    links = [link for link in roles.context.linked.links if link.kind == "column"]
    return sum(
        UNUSED_COST * link.score
        for link in links
        if not any(target.place in chosen for target in link.targets)
    )


def _places(roles: Roles) -> list[Place]:
    """The columns of the tables that the question or the model names, and of their neighbours."""
    context = roles.context
    names = [*context.linked.tables]
    names += [target.table for link in context.linked.links for target in link.targets[:2]]
    names += sorted(table for table, _ in roles.favoured)
    names += [
        name for table in context.linked.tables for name, _ in context.graph.neighbours(table)
    ]
    tables = map(context.table_named, list(dict.fromkeys(names))[:MAX_TABLES])
    return [(table.name, column.name) for table in tables for column in table.columns]
