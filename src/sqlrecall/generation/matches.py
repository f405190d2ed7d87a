"""Say which stored value or column some words were taken for, and which others fit as well."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from sqlrecall.question.vocabulary import STOP_WORDS
from sqlrecall.question.words import name_words
from sqlrecall.sql.catalog import Catalog, Table
from sqlrecall.types import Link, Linked, Match, Target

MOST_OTHERS = 4


def matches_of(linked: Linked, tree: exp.Expr, catalog: Catalog) -> tuple[Match, ...]:
    """Each linked value that `tree` uses, and each column that it chose from among equals."""
    sources = [
        (node.alias_or_name.casefold(), table)
        for node in tree.find_all(exp.Table)
        if (table := catalog.table(node.name, node.db or None))
    ]
    compared = list(_compared_values(tree, sources))
    used = {place for column in tree.find_all(exp.Column) for place in _places(column, sources)}
    choice = _Choice(linked, catalog)
    found = [choice.value(link, compared) for link in linked.links if link.kind == "value"]
    found += [choice.column(link, used) for link in linked.links if link.kind == "column"]
    return tuple(dict.fromkeys(match for match in found if match))


class _Choice:
    def __init__(self, linked: Linked, catalog: Catalog) -> None:
        self._words = set(name_words(linked.question)) - STOP_WORDS
        self._keys = catalog.keys

    def value(self, link: Link, compared: list[Target]) -> Match | None:
        taken = next((target for target in link.targets if target in compared), None)
        if taken is None:
            return None
        others = (
            target
            for target in link.targets
            if target not in compared
            and (target.value != taken.value or not self._are_joined(target, taken))
        )
        return Match(link.text, taken, self._as_good(others, taken))

    def column(self, link: Link, used: set[Target]) -> Match | None:
        """As "city" is between billing_city and shipping_city, if the question says no more."""
        taken = next((target for target in link.targets if target in used), None)
        said = set(name_words(link.text))
        if taken is None or not said < _words(taken) or self._support(taken)[0] == 1:
            return None
        ending = name_words(taken.column or "")[-1:]
        others = self._as_good(
            (
                target
                for target in link.targets
                if target.table == taken.table
                and target not in used
                and said < _words(target)
                and name_words(target.column or "")[-1:] == ending
            ),
            taken,
        )
        return Match(link.text, taken, others) if others else None

    def _as_good(self, others: Iterable[Target], taken: Target) -> tuple[Target, ...]:
        """Those that the rest of the question does not speak against."""
        ours = self._support(taken)
        equals = (o for o in others if all(map(float.__ge__, self._support(o), ours)))
        return tuple(equals)[:MOST_OTHERS]

    def _support(self, target: Target) -> tuple[float, float]:
        """How much of the column's name the question has, and whether it has the table's."""
        table = set(name_words(target.table))
        column = _words(target) - table
        named = len(column & self._words) / len(column) if column else 0.0
        return named, float(table <= self._words)

    def _are_joined(self, one: Target, other: Target) -> bool:
        """A value in a key and in the column that it points at is one thing, not two."""

        def root(target: Target) -> tuple[str, str | None]:
            for key in self._keys:
                if key.table == target.table and key.columns == (target.column,):
                    return key.target, key.target_columns[0]
            return target.table, target.column

        return root(one) == root(other)


def _words(target: Target) -> set[str]:
    return set(name_words(target.column or ""))


def _compared_values(tree: exp.Expr, sources: list[tuple[str, Table]]) -> Iterator[Target]:
    for literal in tree.find_all(exp.Literal):
        test = literal.find_ancestor(exp.Predicate)
        if literal.is_string and test and (column := test.find(exp.Column)):
            value = literal.name.strip("%") if isinstance(test, exp.Like | exp.ILike) else None
            for place in _places(column, sources):
                yield Target(place.table, place.column, value or literal.name)


def _places(column: exp.Column, sources: list[tuple[str, Table]]) -> Iterator[Target]:
    for alias, table in sources:
        if column.table.casefold() in ("", alias) and (found := table.column(column.name)):
            yield Target(table.name, found.name)
