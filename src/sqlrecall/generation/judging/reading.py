"""A query beside its question, as every check for doubts sees it."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from sqlglot import exp

from sqlrecall.generation.judging.roles import Roles
from sqlrecall.generation.judging.wishes import is_year, number_of, stated_values
from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import origin
from sqlrecall.question.units import FACTORS, unit_after
from sqlrecall.question.words import fold, has_chinese
from sqlrecall.types import Link, Place


@dataclass(frozen=True)
class Doubt:
    kind: str
    about: str
    penalty: float  # 1 is a hint, and 3 all but proof, that the query is wrong


@dataclass(frozen=True)
class Reading:
    tree: exp.Query
    roles: Roles
    background: str  # the notes and examples that the model saw

    @property
    def context(self) -> Context:
        return self.roles.context

    @property
    def cues(self) -> dict[str, str]:
        return self.roles.cues

    @cached_property
    def tables(self) -> set[str]:
        found = (self.context.catalog.table(n.name, n.db) for n in self.tree.find_all(exp.Table))
        return {table.name for table in found if table}

    @cached_property
    def columns(self) -> list[tuple[exp.Column, Place]]:
        nodes = self.tree.find_all(exp.Column)
        return [(node, place) for node in nodes if (place := origin(node, self.context.catalog))]

    @cached_property
    def values(self) -> dict[Link, list[exp.Literal]]:
        """Each value that the question states, and the literals that spell it."""
        literals, question = list(self.tree.find_all(exp.Literal)), self.context.linked.question
        return {
            link: [literal for literal in literals if _spells(literal, link, question)]
            for link in stated_values(self.context.linked)
        }

    def value_in(self, test: exp.Expr | None) -> Link | None:
        """The stated value that a test compares with."""
        found = (k for k, ones in self.values.items() if any(one.parent is test for one in ones))
        return next(found, None)


def _spells(literal: exp.Literal, link: Link, question: str) -> bool:
    text = fold(literal.name).strip("% ")
    if link.kind == "date":
        return any(map(str.isdigit, text))
    if link.kind == "number":
        number = number_of(link)
        # A year ends where the next one starts.
        dates = (f"{number}-", f"{int(number) + 1}-01-01") if is_year(link) else ()
        if number in (text, text.removesuffix(".0")) or text.startswith(dates):
            return True
        factors = FACTORS.get(unit_after(question, link.end), ()) if literal.is_number else ()
        return any(f"{(Decimal(text) / factor).normalize():f}" == number for factor in factors)
    if link.kind == "text" and has_chinese(link.text) and literal.is_string and text.isascii():
        return True  # it may be a translation
    stored = [fold(target.value or "").strip() for target in link.targets]
    return text in stored or fold(link.text) in text
