"""Which of a question's values goes into which blank of a SQL skeleton."""

from dataclasses import dataclass
from itertools import permutations

from sqlglot import exp

from sqlrecall.generation.judging.wishes import (
    COMPARISONS,
    comparison_with,
    number_of,
    stated_values,
)
from sqlrecall.question.quantities import find_quantities
from sqlrecall.question.skeletons import BLANK
from sqlrecall.types import Link, Linked

MAX_VALUES = 4
_MISFIT = 100.0
_UNSAID_COUNT = 20.0
_TESTS = (*COMPARISONS, exp.NEQ, exp.Like)


@dataclass(frozen=True)
class Filling:
    blank: exp.Expr
    link: Link | None  # None where the question states no value for it


def is_blank(node: exp.Expr) -> bool:
    return isinstance(node, exp.Column) and node.name == BLANK


def write_value(filling: Filling, linked: Linked) -> None:
    """Put a literal in the blank, and compare with it as the question does."""
    blank, link, test = filling.blank, filling.link, filling.blank.parent
    if link is None or link.kind == "number":
        literal = exp.Literal.number(number_of(link) if link else 1)
    else:
        periods = [period for found in find_quantities(link.text) for period in found.periods]
        days = [period.first.isoformat() for period in periods if period.unit == "day"]
        literal = exp.Literal.string(days[0] if link.kind == "date" and days else link.text)
    if link and isinstance(test, exp.Like):
        literal = exp.Literal.string(f"%{link.text}%")
    blank.replace(literal)
    wanted = link and comparison_with(link, linked)
    if wanted and test and isinstance(test, COMPARISONS):
        test.replace(wanted(this=test.this, expression=literal))


def make_room(skeleton: exp.Query, linked: Linked) -> None:
    """Add a test for each stored value that the skeleton has no blank for."""
    blanks = [node for node in skeleton.walk() if _takes_value(node)]
    tests = sum(is_blank(node.parent.this) for node in blanks if node.parent and node.parent.this)
    stored = sum(link.kind == "value" for link in linked.links)
    others = sum(link.kind != "value" for link in stated_values(linked))
    missing = min(stored, max(stored - tests, stored + others - len(blanks)))
    for _ in range(missing if isinstance(skeleton, exp.Select) else 0):
        skeleton.where(exp.column(BLANK).eq(exp.column(BLANK)), copy=False)


def assign_values(skeleton: exp.Query, linked: Linked) -> list[Filling] | None:
    """The best pairing of blanks and stated values; None if the skeleton does not fit them."""
    blanks = [node for node in skeleton.walk(bfs=False) if _takes_value(node)]
    blanks.sort(key=lambda node: isinstance(node.parent, exp.Limit))
    values = stated_values(linked)
    if max(len(blanks), len(values)) > MAX_VALUES:
        return None
    padded: list[Link | None] = [*values, *[None] * len(blanks)]
    # The first of equals keeps the question's order.
    orders = dict.fromkeys(permutations(padded, len(blanks)))
    best = min(orders, key=lambda order: _cost(blanks, order, values))
    if _cost(blanks, best, values) >= _MISFIT:
        return None
    return [Filling(blank, link) for blank, link in zip(blanks, best, strict=True)]


def _takes_value(node: exp.Expr) -> bool:
    parent = node.parent
    return is_blank(node) and (
        isinstance(parent, exp.Limit | exp.Offset)
        or (isinstance(parent, _TESTS) and node.arg_key == "expression")
        or (isinstance(parent, exp.Between | exp.In) and node.arg_key != "this")
    )


def _cost(blanks: list[exp.Expr], order: tuple[Link | None, ...], values: list[Link]) -> float:
    left_out = [link for link in values if link not in order]
    return sum(map(_misfit, blanks, order)) + _MISFIT * len(left_out)


def _misfit(blank: exp.Expr, link: Link | None) -> float:
    test = blank.parent
    assert test
    if link is None:
        # Only a count may go unsaid, as in "the most" or "more than once".
        if isinstance(test, exp.Limit):
            return 0
        return _UNSAID_COUNT if isinstance(test.this, exp.Count) else _MISFIT
    if isinstance(test, exp.Limit) or isinstance(test.this, exp.Count):
        number = number_of(link)
        if link.kind != "number" or not number.isdigit():
            return _MISFIT
        return len(number)  # of two numbers, the smaller is the count
    if link.kind == "number" and isinstance(test, exp.Like):
        return _MISFIT
    if link.kind == "number" and not number_of(link).lstrip("-").replace(".", "").isdigit():
        return _MISFIT
    if isinstance(test, exp.EQ | exp.NEQ | exp.Like | exp.In) and is_blank(test.this):
        return 0
    return 0 if link.kind in ("number", "date") or link.text[:1].isdigit() else _MISFIT
