"""Doubts about a query's conditions and operations: are they those that were asked for?"""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.analysis.phrases import SUPERLATIVE
from sqlrecall.analysis.relative_time import RELATIVE_PERIOD
from sqlrecall.analysis.words import fold
from sqlrecall.generation.judging import wishes
from sqlrecall.generation.judging.implied import may_be_meant
from sqlrecall.generation.judging.reading import Doubt, Reading
from sqlrecall.generation.queries.scopes import conjuncts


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
        given = isinstance(test, exp.EQ) and isinstance(test.expression, exp.Literal)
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
    tests = reading.tree.find_all(exp.Not, exp.NEQ, exp.Except, exp.Is)
    # IS NULL says that something is lacking, and IS NOT NULL that it is not.
    negated = any(
        not isinstance(test.parent if isinstance(test, exp.Is) else test.this, exp.Not | exp.Is)
        for test in tests
    )
    if negated != bool(wishes.negations(reading.context.linked.question)):
        yield Doubt("wrong negation", "", 2)


def wrong_aggregates(reading: Reading) -> Iterator[Doubt]:
    cues, tree = wishes.cues_of(reading.context.linked), reading.tree
    extreme = (exp.Max, exp.Min, exp.Order if "sort" in cues else exp.Limit)
    for cue in sorted(cues.keys() & {"avg", "max", "min", "most", "least"}):
        if not tree.find(*((exp.Avg,) if cue == "avg" else extreme)):
            yield Doubt("missing aggregate", cues[cue], 1.5)
    totals = any(item.find(exp.Count, exp.Sum) for item in tree.selects)
    if cues.get("count") in ("many", "count") and not totals:
        yield Doubt("missing aggregate", "count", 1)
    counts = any(isinstance(item.unalias(), exp.Count) for item in tree.selects)
    if counts and not cues.keys() & {"count", "sum"}:
        yield Doubt("unasked count", "", 0.7)


def wrong_clauses(reading: Reading) -> Iterator[Doubt]:
    linked, tree = reading.context.linked, reading.tree
    cues = wishes.cues_of(linked).keys()
    limit = tree.args.get("limit")
    singled = cues & {"most", "least", "max", "min"} or SUPERLATIVE.search(linked.question)
    if limit and reading.value_in(limit) is None and not singled and "sort" in cues:
        yield Doubt("unasked limit", "", 1)
    either = tree.find(exp.Or, exp.Union) or any(test.expressions for test in tree.find_all(exp.In))
    if len(reading.values) > 1 and bool(either) != ("or" in cues):
        yield Doubt("wrong connective", "", 1)
    totals = all(item.find(exp.AggFunc) for item in tree.selects)
    if "each" in cues and totals and not tree.find(exp.Group):
        yield Doubt("missing group", "", 1.5)


def wrong_directions(reading: Reading) -> Iterator[Doubt]:
    for order in reading.tree.find_all(exp.Order):
        first = order.expressions[0]
        wanted = wishes.descends(reading.context.linked, first.this.name)
        if wanted is not None and wanted != bool(first.args.get("desc")):
            yield Doubt("wrong direction", first.this.name, 1)
