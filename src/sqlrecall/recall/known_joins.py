"""Joins that the database does not declare: those that users state and those that examples show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from sqlrecall.definitions.typed import find_column
from sqlrecall.question.words import name_words
from sqlrecall.sql.catalog import Catalog, ForeignKey
from sqlrecall.types import Example, Note


def _find_key(catalog: Catalog, left: Iterable[str], right: Iterable[str]) -> ForeignKey | None:
    """The key between two lists of columns, if each list is of one table and they pair up."""
    sides = []
    for names in (left, right):
        found = [find_column(catalog, name) for name in names]
        columns = [place for place in found if place]
        if len(columns) != len(found) or len({table.name for table, _ in columns}) != 1:
            return None
        sides.append((columns[0][0].name, tuple(column.name for _, column in columns)))
    if sides[0] == sides[1] or len(sides[0][1]) != len(sides[1][1]):
        return None
    return ForeignKey(*sides[0], *sides[1])


def key_of(note: Note, catalog: Catalog) -> ForeignKey | None:
    return _find_key(catalog, note.subject.split(","), note.text.split(","))


def sides_of(key: ForeignKey) -> tuple[str, str]:
    """A key as the subject and text of a note."""
    return (
        ", ".join(f"{key.table}.{column}" for column in key.columns),
        ", ".join(f"{key.target}.{column}" for column in key.target_columns),
    )


def column_pairs(key: ForeignKey) -> set[frozenset[tuple[str, str]]]:
    """The equalities of a key, whichever way round it is."""
    return {
        frozenset({(key.table, column), (key.target, target)})
        for column, target in zip(key.columns, key.target_columns, strict=True)
    }


def child_to_parent(key: ForeignKey, catalog: Catalog) -> ForeignKey:
    """The key, turned if need be so that its target is the side whose rows it identifies."""
    turned = ForeignKey(key.target, key.target_columns, key.table, key.columns)
    return max(key, turned, key=lambda way: _signs_of_parent(way, catalog))


def _signs_of_parent(key: ForeignKey, catalog: Catalog) -> tuple[bool, bool, bool]:
    target = catalog.table(key.target)
    assert target
    column = set(name_words(key.target_columns[0]))
    return (
        set(key.target_columns) == set(target.primary_key),
        column == {"id"},
        set(name_words(target.bare_name)) <= column | set(name_words(key.columns[0])),
    )


def known_keys(
    catalog: Catalog, notes: Iterable[Note], examples: Iterable[Example]
) -> tuple[ForeignKey, ...]:
    """The database's keys, then the users', then the examples', each join once."""
    stated = (key_of(note, catalog) for note in notes if note.kind == "join")
    keys = list(catalog.keys)
    covered = {pair for key in keys for pair in column_pairs(key)}
    for key in (*stated, *_learned(catalog, examples)):
        if key and not (pairs := column_pairs(key)) <= covered:
            keys.append(key)
            covered |= pairs
    return tuple(keys)


def _learned(catalog: Catalog, examples: Iterable[Example]) -> list[ForeignKey]:
    uses = Counter(e.outline.joins for e in examples if e.source == "confirmed" and not e.flag)
    keys: Counter[ForeignKey] = Counter()
    for joins, count in uses.items():
        for key in _oriented_keys(catalog, joins):
            keys[key] += count
    # Single columns come first, so that two joins that also stand alone are not taken for one.
    return sorted(keys, key=lambda key: (len(key.columns), -keys[key], sides_of(key)))


@lru_cache(maxsize=16_384)  # every change to the library asks for all of them again
def _oriented_keys(catalog: Catalog, joins: tuple[str, ...]) -> list[ForeignKey]:
    return [child_to_parent(key, catalog) for key in _keys_in(catalog, joins)]


def _keys_in(catalog: Catalog, joins: Iterable[str]) -> Iterator[ForeignKey]:
    """One query's joins. Equalities of different columns between two tables make one key."""
    between: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for join in joins:
        left, right = sorted(join.partition("=")[::2])
        if key := _find_key(catalog, [left], [right]):
            between[key.table, key.target].append((key.columns[0], key.target_columns[0]))
    for (table, target), pairs in between.items():
        columns, targets = zip(*sorted(pairs), strict=True)
        if len(set(columns)) == len(set(targets)) == len(pairs):
            yield ForeignKey(table, columns, target, targets)
        else:
            yield from (ForeignKey(table, (a,), target, (b,)) for a, b in pairs)
