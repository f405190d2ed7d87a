"""Choose the tables and columns that fit a prompt, keeping the joins between them whole."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from sqlrecall.generation.table_ranking import rank_tables
from sqlrecall.question.question import Question
from sqlrecall.question.vocabulary import STOP_WORDS
from sqlrecall.question.words import name_words
from sqlrecall.sql.catalog import Catalog, Column, Table
from sqlrecall.sql.joins import JoinGraph

Cost = Callable[[Table], int]

_SHARES = 4  # at first, no table takes more than this part of the budget
_MOST_MISSES = 8  # tables that do not fit, before the rest are not tried
_NAMED = 3  # cut tables that the sentence names


@dataclass(frozen=True)
class SchemaChoice:
    tables: list[Table]  # in the catalog's order, some perhaps with fewer columns
    left_out: str = ""  # a sentence that says what was cut


def choose_schema(
    catalog: Catalog,
    graph: JoinGraph,
    question: Question,
    wanted_tables: Sequence[str],
    budget_tokens: int,
    cost: Cost,
) -> SchemaChoice:
    """`wanted_tables` are those of the recalled examples and the notes."""
    if all(total <= budget_tokens for total in accumulate(map(cost, catalog.tables))):
        return SchemaChoice(list(catalog.tables))
    packer = _Packer(catalog, graph, question, budget_tokens, cost)
    ranked = rank_tables(catalog, graph, question)
    needed = list(dict.fromkeys([*ranked[:1], *question.tables, *wanted_tables]))
    packer.add(needed, share=budget_tokens // max(_SHARES, len(needed)), squeeze=True)
    packer.widen(share=budget_tokens // 2)
    packer.add(ranked, share=budget_tokens // _SHARES)
    packer.widen(share=budget_tokens)
    # Where the question names nothing, the tables that most others point at are the best guess.
    hubs = sorted(catalog.tables, key=lambda table: -len(list(graph.neighbours(table.name))))
    packer.add((table.name for table in hubs), share=budget_tokens // _SHARES, squeeze=not ranked)
    packer.widen(share=budget_tokens)
    tables = [packer.chosen[table.name] for table in catalog.tables if table.name in packer.chosen]
    return SchemaChoice(tables, _what_was_cut(catalog, tables))


class _Packer:
    def __init__(
        self, catalog: Catalog, graph: JoinGraph, question: Question, budget: int, cost: Cost
    ) -> None:
        self.chosen: dict[str, Table] = {}
        self._catalog = catalog
        self._graph = graph
        self._room = budget
        self._cost = cost
        self._words = set(name_words(question.text)) - STOP_WORDS
        self._linked = {t.place for link in question.links for t in link.targets}

    def add(self, names: Iterable[str], share: int, squeeze: bool = False) -> None:
        """Take each table with those that join it to the ones already taken, or none of them."""
        misses = 0
        for name in names:
            if name in self.chosen or not self._catalog.table(name):
                continue
            path = next(iter(self._graph.shortest_paths(self.chosen, name)), ())
            along = {name, *(end for key in path for end in (key.table, key.target))}
            whole = [t for t in map(self._catalog.table, along - self.chosen.keys()) if t]
            most = min(share, self._room // len(whole)) if squeeze else share
            tables = [self._narrowed(table, most) for table in whole]
            # A prompt with no table is of no use, however small the budget.
            if (price := sum(map(self._cost, tables))) <= self._room or not self.chosen:
                self.chosen |= {table.name: table for table in tables}
                self._room -= price
            elif (misses := misses + 1) == _MOST_MISSES:
                return

    def widen(self, share: int) -> None:
        """Give tables that lost columns as many back as there is room for."""
        for name, table in self.chosen.items():
            whole = self._catalog.table(name)
            if whole and whole is not table and (price := self._cost(table)) < share:
                self.chosen[name] = self._narrowed(whole, min(share, price + max(self._room, 0)))
                self._room -= self._cost(self.chosen[name]) - price

    def _narrowed(self, table: Table, most: int) -> Table:
        """The table with its keys and, within `most` tokens, the columns nearest the question."""
        if self._cost(table) <= most:
            return table
        keys = set(table.primary_key)
        for _, key in self._graph.neighbours(table.name):
            keys.update(key.columns if key.table == table.name else ())
            keys.update(key.target_columns if key.target == table.name else ())

        def nearness(column: Column) -> float:
            words = name_words(column.name)
            return (
                10 * (column.name in keys)
                + ((table.name, column.name) in self._linked)
                + 2 * sum(word in self._words for word in words) / (len(words) or 1)
                + 0.5 * (not self._words.isdisjoint(name_words(column.comment)))
                + 0.3 * (not {"name", "titl", "名称"}.isdisjoint(words))
            )

        ranked = sorted(table.columns, key=nearness, reverse=True)

        def with_best(count: int) -> Table:
            kept = {column.name for column in ranked[:count]}
            return replace(table, columns=tuple(c for c in table.columns if c.name in kept))

        fitting = bisect_right(range(1, len(ranked)), most, key=lambda n: self._cost(with_best(n)))
        return with_best(max(fitting, len(keys) + 1))


def _what_was_cut(catalog: Catalog, tables: list[Table]) -> str:
    parts = []
    if missing := len(catalog.tables) - len(tables):
        parts.append(f"{missing} of the {len(catalog.tables)} tables")
    cut = [
        f"{lost} columns of {table.name}"
        for table in tables
        if (whole := catalog.table(table.name))
        and (lost := len(whole.columns) - len(table.columns))
    ]
    parts += cut[:_NAMED]
    if len(cut) > _NAMED:
        parts.append(f"columns of {len(cut) - _NAMED} more tables")
    return f"To fit the prompt, these were left out: {', '.join(parts)}." if parts else ""
