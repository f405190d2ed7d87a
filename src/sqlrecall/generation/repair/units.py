"""Repair of a number in the question's unit against a column that is named for another."""

import re
from collections.abc import Iterator
from decimal import Decimal
from math import isclose

from sqlglot import exp

from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import origin
from sqlrecall.question.inflection import singular
from sqlrecall.question.quantities import find_quantities
from sqlrecall.question.units import FACTORS, factor_between, unit_after

_BINARY = 0.08  # a megabyte may be 2 ** 20 bytes
_LAST_WORD = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+|毫秒|秒|分钟|小时)$")


def convert_units(tree: exp.Expr, context: Context) -> Iterator[str]:
    question = context.linked.question
    for literal in list(tree.find_all(exp.Literal)):
        test = literal.parent
        place = isinstance(test, exp.Predicate) and origin(test.this, context.catalog)
        # A rate, such as km_per_hour, is in no unit of time.
        if not (place and literal.is_number) or "per" in place[1].lower():
            continue
        kept = singular("".join(_LAST_WORD.findall(place[1])).lower())
        meant = set(_meant(Decimal(literal.name), kept, question))
        if len(meant) == 1 and not isclose(min(meant), Decimal(literal.name), rel_tol=_BINARY):
            converted = f"{min(meant).normalize():f}"
            yield f"Wrote {literal.name} as {converted}, in the unit of {place[1]}."
            literal.replace(exp.Literal.number(converted))


def _meant(written: Decimal, kept: str, question: str) -> Iterator[Decimal]:
    """In the column's unit, each number of the question that this may be, in some unit."""
    for found in find_quantities(question):
        said = unit_after(question, found.end)
        factor = factor_between(said, kept)
        if found.number and factor and written / found.number in (1, *FACTORS.get(said, ())):
            yield found.number * factor
