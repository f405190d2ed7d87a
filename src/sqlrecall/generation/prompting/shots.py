"""The recalled examples as the model is to see them."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from sqlrecall.database import Database
from sqlrecall.errors import QueryError
from sqlrecall.generation.prompting.prompt import estimate_tokens
from sqlrecall.generation.queries.scopes import select_of, sources_of
from sqlrecall.sql.dialects import render, translate
from sqlrecall.types import Example, Recalled


@dataclass(frozen=True)
class Shot:
    sql: str
    own: bool  # of the database being asked
    found: Recalled

    @property
    def example(self) -> Example:
        return self.found.example

    @property
    def text(self) -> str:
        label = "Question" if self.own else "Question about another database"
        return f"{label}: {self.example.question}\nSQL: {self.sql.strip().removesuffix(';')};"


def choose_shots(
    recalled: list[Recalled], database: Database, *, foreign: bool, values: bool, budget: int
) -> list[Shot]:
    """The examples to show, best first, within `budget` tokens.

    `foreign` admits those of other databases; `values`, those holding values that nobody typed.
    """
    shots: list[Shot] = []
    for shot in _usable(recalled, database, foreign, values):
        cost = estimate_tokens(shot.text)
        if cost <= budget:
            shots.append(shot)
            budget -= cost
    return shots


def shots_text(shots: list[Shot]) -> str:
    # The best goes last, next to the question, where a model heeds it most.
    return "\n\n".join(shot.text for shot in reversed(shots))


def _usable(
    recalled: list[Recalled], database: Database, foreign: bool, values: bool
) -> Iterator[Shot]:
    for found in recalled:
        example = found.example
        own = example.database == database.name
        if not (own or foreign):
            continue
        if example.source == "generated" and not values and _may_hold_values(example):
            continue
        try:
            sql = translate(example.sql, example.dialect, database.dialect)
            if own:
                # This also keeps out examples that name a table which is now excluded.
                sql = _without_needless_aliases(database.check(sql), database) or sql
        except QueryError:
            continue
        yield Shot(sql, own, found)


def _without_needless_aliases(tree: exp.Query, database: Database) -> str | None:
    """Drop the alias of a table that stands alone: it costs tokens, and models mix aliases up."""
    tree, catalog = tree.copy(), database.catalog
    results = {alias.alias.casefold() for alias in tree.find_all(exp.Alias)}
    changed = False
    for select in tree.find_all(exp.Select):
        match sources_of(select, catalog):
            case [source] if source.table and source.node.alias:
                alias = source.alias.casefold()
                users = [c for c in select.find_all(exp.Column) if c.table.casefold() == alias]
                if all(select_of(c) is select and c.name.casefold() not in results for c in users):
                    for column in users:
                        column.set("table", None)
                    source.node.set("alias", None)
                    changed = True
    return render(tree, database.dialect) if changed else None


def _may_hold_values(example: Example) -> bool:
    return any(literal != "1" for literal in example.outline.literals)
