"""Which of a team's terms, metrics, tables and columns a question or a rule names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from sqlrecall.definitions import Definitions
from sqlrecall.question.words import unit_stems
from sqlrecall.recall.note_index import NoteIndex, names_of
from sqlrecall.sql.catalog import Catalog
from sqlrecall.types import Note, Place

Stems = tuple[str, ...]


def stems_of(names: Iterable[str]) -> set[Stems]:
    return set(filter(None, map(unit_stems, names)))


class Names:
    def __init__(self, names: Iterable[Stems]) -> None:
        self._by_first: dict[str, list[Stems]] = defaultdict(list)
        for name in sorted(names, key=len, reverse=True):
            self._by_first[name[0]].append(name)

    def said_in(self, text: str) -> set[Stems]:
        """A name within a longer one is not said: "sales rep" is not about sales."""
        stems, said, end = unit_stems(text), set(), 0
        for at, stem in enumerate(stems):
            for name in self._by_first.get(stem, ()):
                if at + len(name) > end and stems[at : at + len(name)] == name:
                    said.add(name)
                    end = at + len(name)
        return said


class TeamWords:
    def __init__(self, catalog: Catalog, definitions: Definitions, terms: Sequence[Note]) -> None:
        self._catalog = catalog
        given = {t.table: names for t, names in definitions.names.items() if not t.column}
        self._tables = {
            table.name: stems_of([table.bare_name, *given.get(table.name, ())])
            for table in catalog.tables
        }
        self._metrics = {name: m.name for m in definitions.metrics for name in stems_of(m.names)}
        self.of_tables: set[Stems] = set().union(*self._tables.values())
        others = (*map(stems_of, definitions.names.values()), *map(names_of, terms))
        self.names_in = cache(Names(self.of_tables.union(self._metrics, *others)).said_in)
        self.terms_in = cache(NoteIndex(terms).terms_in)

    def defined_in(self, text: str) -> set[str]:
        """The terms and the metrics."""
        metrics = {self._metrics[name] for name in self.names_in(text) if name in self._metrics}
        return metrics | {term.subject for term in self.terms_in(text)}

    def tables_in(self, text: str) -> set[str]:
        return {table for table, names in self._tables.items() if names & self.names_in(text)}

    def columns_in(self, text: str) -> set[Place]:
        """A flag such as is_test is also named without its first word."""
        columns = defaultdict(set)
        for table in self._catalog.tables:
            for column in table.columns:
                stems = unit_stems(column.name)
                name = stems[1:] if stems[:1] in stems_of(("is", "has")) else stems
                columns[name].add((table.name, column.name.casefold()))
        said = Names(filter(None, columns)).said_in(text)
        return {place for name in said for place in columns[name]}
