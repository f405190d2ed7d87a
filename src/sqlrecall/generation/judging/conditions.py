"""Doubts about a query's conditions: are they those that were asked for?"""

import re
from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.judging import wishes
from sqlrecall.generation.judging.implied import may_be_meant
from sqlrecall.generation.judging.reading import Doubt, Reading
from sqlrecall.generation.queries.scopes import conjuncts
from sqlrecall.question.relative_time import RELATIVE_PERIOD
from sqlrecall.question.words import fold

_LACKING = re.compile(r"\b(?:un(?:[a-z]{3,}ed|paid|sold|read|known)|missing|lack\w*|empty|blank)\b")


def unused_values(reading: Reading) -> Iterator[Doubt]:
    stored = reading.context.database.values()
    for link, literals in reading.values.items():
        if not literals and not wishes.is_constant(link, stored):
            yield Doubt("unused value", link.text, 3 * link.score)


def ignored_times(reading: Reading) -> Iterator[Doubt]:
    found = RELATIVE_PERIOD.search(reading.context.linked.question)
    if found and not any(map(_is_about_time, reading.tree.find_all(exp.Where, exp.Having))):
        yield Doubt("unused value", found[0], 3)


def _is_about_time(clause: exp.Expr) -> bool:
    years = [literal.name[:4] for literal in clause.find_all(exp.Literal)]
    return wishes.computes(clause) or any(len(year) == 4 and year.isdigit() for year in years)


def invented_values(reading: Reading) -> Iterator[Doubt]:
    said = fold(f"{reading.context.linked.question} {reading.background}")
    stated = [id(literal) for literals in reading.values.values() for literal in literals]
    for literal in reading.tree.find_all(exp.Literal):
        test, text = literal.parent, fold(literal.name).strip("%")
        known = id(literal) in stated or text in ("0", "1") or (len(text) > 1 and text in said)
        tested = isinstance(test, exp.Predicate | exp.Limit)
        if tested and not known and not may_be_meant(test, reading.context):
            yield Doubt("invented value", literal.name, 2)


def echoed_values(reading: Reading) -> Iterator[Doubt]:
    """The query shows a column whose one value the question gave."""
    where = reading.tree.args.get("where")
    for test in conjuncts(where and where.this):
        given = isinstance(test, exp.EQ) and reading.value_in(test)
        if given and test.this in reading.tree.selects:
            yield Doubt("echoed value", test.this.name, 1)


def wrong_comparisons(reading: Reading) -> Iterator[Doubt]:
    for link, literals in reading.values.items():
        # "After 2023" is rightly >= '2024-01-01', so only numbers are held to the letter.
        used = {type(one.parent) for one in literals if one.is_number} & set(wishes.COMPARISONS)
        wanted = wishes.comparison_with(link, reading.context.linked)
        if used and wanted and wanted not in used:
            yield Doubt("wrong comparison", link.text, 2)


def wrong_negation(reading: Reading) -> Iterator[Doubt]:
    question = reading.context.linked.question
    is_asked = bool(wishes.negations(question))
    found = reading.tree.find_all(exp.Not, exp.NEQ, exp.Except, exp.Is)
    tests = [test for test in found if is_asked or not _is_customary(test, reading)]
    # IS NULL says that something is lacking, and IS NOT NULL that it is not.
    negated = any(
        not isinstance(test.parent if isinstance(test, exp.Is) else test.this, exp.Not | exp.Is)
        for test in tests
    )
    if negated != is_asked and not (negated and _LACKING.search(question.lower())):
        yield Doubt("wrong negation", "", 2)


def _is_customary(test: exp.Expr, reading: Reading) -> bool:
    """Whether the team's notes or examples leave this value out, as they may cancelled orders."""
    value = test.expression if isinstance(test, exp.NEQ) and not reading.value_in(test) else None
    return bool(value and value.is_string and value.name in reading.background)


def wrong_connective(reading: Reading) -> Iterator[Doubt]:
    tree = reading.tree
    either = tree.find(exp.Or, exp.Union) or any(test.expressions for test in tree.find_all(exp.In))
    if len(reading.values) > 1 and bool(either) != ("or" in reading.cues):
        yield Doubt("wrong connective", "", 1)
