"""What a question asks to have worked out: the team's metrics, or a plain total of its tables."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise

from sqlglot import exp

from sqlrecall.checks.findings import Context
from sqlrecall.definitions import Metric
from sqlrecall.definitions.arithmetic import is_total
from sqlrecall.errors import InputError
from sqlrecall.metrics.interpreting.ledger import Ledger, NotUnderstood
from sqlrecall.metrics.interpreting.precedents import Precedents, divisor_of
from sqlrecall.metrics.paths import likely_paths
from sqlrecall.metrics.request import ImplicitMetric
from sqlrecall.question.columns import has_word, is_exact, is_label, is_measured_by
from sqlrecall.question.languages import word_list
from sqlrecall.question.question import Aggregate, Token
from sqlrecall.question.units import factor_between, kind_of, unit_of
from sqlrecall.sql.catalog import ForeignKey
from sqlrecall.types import Place, Target

Subjects = dict[Token, Metric | ImplicitMetric]


def subjects_of(context: Context, precedents: Precedents, ledger: Ledger) -> Subjects:
    """Each with the word that asks for it, in the question's order."""
    question, found = context.question, Subjects()
    grouped = {token for group in question.groups for token in group.tokens}
    for token in (t for t in ledger.left if t.kind == "metric" and t not in grouped):
        found[token] = _defined(token, context)
    for aggregate in question.aggregates:
        word, subject = aggregate.tokens[0], aggregate.subject
        if subject in found:
            if aggregate.function == "count" and not _counts(found[subject], word, context):
                raise NotUnderstood(word, subject)  # "how many top-ups" is not their amount
            continue
        if wanted := _aggregated(aggregate, context, precedents, ledger, is_alone=not found):
            found[wanted[0]] = wanted[1]
            ledger.claim(word)
    nouns = [t for t in ledger.left if t.kind == "table" and t not in grouped and t not in found]
    for noun in [noun for noun in nouns if _is_counted(noun, found, ledger)]:
        found[noun] = _count_of(noun, context, precedents)
    found = dict(sorted(found.items(), key=lambda pair: pair[0].start))
    ledger.claim(*found)
    _check_list(found, ledger)
    for word in ledger.having("count", "sum", "avg"):
        if all(_agrees(word, metric) for metric in found.values()):
            ledger.claim(word)
    return found


def _counts(metric: Metric | ImplicitMetric, word: Token, context: Context) -> bool:
    """Whether a metric can answer a word for counting, which in Chinese may also be "how much"."""
    after = [token for token in context.question.tokens if token.start == word.end]
    has_measure_word = any(
        t.role == "filler" and t.text in word_list("measure_words") for t in after
    )
    if (
        isinstance(metric, ImplicitMetric)
        or word.detail == "amount"
        or (word.text == "多少" and not has_measure_word)
    ):
        return True
    sums = [call for measure in metric.measures for call in measure.expression.find_all(exp.Sum)]
    is_money = any(divisor_of(call) == 100 or _is_money(call, context, metric) for call in sums)
    return adds_up(metric) and not is_money


def _is_money(call: exp.Expr, context: Context, metric: Metric) -> bool:
    tables = [context.table_named(name) for name in metric.tables]
    columns = (table.column(c.name) for c in call.find_all(exp.Column) for table in tables)
    return any(column and is_measured_by(column, "price") for column in columns)


def _defined(token: Token, context: Context) -> Metric:
    if metric := context.definitions.metric(token.defined):
        return metric
    broken = (one for one in context.definitions.broken if token.defined in one.names)
    raise InputError(str(next(broken)))


def _aggregated(
    aggregate: Aggregate, context: Context, precedents: Precedents, ledger: Ledger, is_alone: bool
) -> tuple[Token, Metric | ImplicitMetric] | None:
    subject, word = aggregate.subject, aggregate.tokens[0]
    if aggregate.function == "count" and word.detail != "amount":
        if subject and subject.kind == "table":
            return subject, _count_of(subject, context, precedents)
        nouns = [t for t in ledger.left if t.kind == "table" and t.end <= word.start]
        is_last = all(t.role == "now" for t in ledger.spoken if t.start > word.start)
        if is_alone and not subject and len(nouns) == 1 and is_last:
            return nouns[0], _count_of(nouns[0], context, precedents)  # "claims in May, how many"
        values = (t for t in (ledger.after(word), ledger.before(word)) if t and t.kind == "value")
        value = next(values, None) if is_alone and not subject else None
        return (word, _count_of_kind(value, context, precedents)) if value else None
    if not (
        subject and subject.kind == "column" and aggregate.function in ("sum", "avg", "min", "max")
    ):
        return None
    places = [t.place for t in subject.targets if t in subject.sure and precedents.knows(t.table)]
    tables = {t.table for token in ledger.spoken for t in token.sure if not t.column}
    places = [place for place in places if place[0] in tables] or places
    if len(places) != 1 or is_exact(places[0][1]):
        raise NotUnderstood(subject)
    divisor = precedents.divisor(places[0])
    column = context.table_named(places[0][0]).column(places[0][1])
    # Whole numbers of money may be cents, and only the team's own queries can tell.
    may_be_cents = column and "int" in column.type.lower() and is_measured_by(column, "price")
    if not divisor and (may_be_cents or unit_of(places[0][1])):
        raise NotUnderstood(subject)
    function = aggregate.function
    joins = _usual_joins(places[0][0], subject, context, precedents)
    return subject, ImplicitMetric(places[0][0], function, places[0][1], joins, divisor)  # type: ignore[arg-type]


def _is_counted(noun: Token, found: Subjects, ledger: Ledger) -> bool:
    """With no word for counting: "the most tickets", "tickets by month", "revenue and orders"."""
    question = ledger.question
    if any(ranking.by == noun for ranking in question.rankings):
        return True
    if any(c.name == noun and not c.unit and c.operator[0] == ">" for c in question.conditions):
        return not found
    beside = (ledger.before(noun), ledger.after(noun))
    if found:
        return bool(noun.defined) and any(
            t in found and ledger.are_listed(noun, t) for t in beside if t
        )
    first = next(t for t in ledger.left if t.kind == "table")
    # "Show orders in May" may want the orders themselves, and "orders in May" their number.
    asks_for_rows = any(t.role in ("what", "who") or t.detail == "rows" for t in question.tokens)
    is_a_figure = (
        any(group.grain for group in question.groups)
        or any(t.detail == "percent" and not ledger.before(t) for t in ledger.left)
        or question.cues
        & {
            "share",
            "growth",
            "versus",
        }
    )
    is_terse = not asks_for_rows and bool(noun.defined or question.groups)
    return (
        noun == first
        and not question.rankings
        and bool(is_a_figure or is_terse or question.intent == "whether")
    )


def _count_of(noun: Token, context: Context, precedents: Precedents) -> Metric | ImplicitMetric:
    if metric := context.definitions.metric(noun.defined):
        if isinstance(metric.measures[0].expression, exp.Count) and metric.formula is None:
            return metric
        if not any(
            one.subject == noun for one in context.question.aggregates if one.function == "count"
        ):
            return metric
    tables = [t.table for t in noun.sure if not t.column and precedents.knows(t.table)]
    if len(tables) != 1 or (noun.defined and not metric):
        raise NotUnderstood(noun)
    return ImplicitMetric(tables[0], joins=_usual_joins(tables[0], noun, context, precedents))


def _count_of_kind(value: Token, context: Context, precedents: Precedents) -> ImplicitMetric:
    """For "how many logins": the rows of a kind that the team tells rows apart by."""
    named = [
        t.table
        for t in value.sure
        if any(
            value.text.endswith(name) for name in context.definitions.names.get(Target(t.table), ())
        )
    ]
    if len(named) == 1:  # the label 战略客户 holds the table's name
        return ImplicitMetric(named[0], joins=_usual_joins(named[0], value, context, precedents))
    places = [
        (table, column)
        for table, column in {target.place for target in value.sure}
        if any((table, column) in one.used for one in precedents.of(table))
        if not any(key.target == table for _, key in precedents.graph.neighbours(table))
        if is_label(context.table_named(table), column) or has_word(column, "type")
    ]
    if len(places) != 1:
        raise NotUnderstood(value)
    return ImplicitMetric(
        places[0][0], joins=_usual_joins(places[0][0], value, context, precedents)
    )


def _usual_joins(
    table: str, word: Token, context: Context, precedents: Precedents
) -> tuple[ForeignKey, ...]:
    """To each parent with a filter that the team always joins, as invoices to real customers."""
    known, joins = precedents.of(table), list[ForeignKey]()
    for parent in dict.fromkeys(
        one.table for one in context.definitions.filters if one.table != table
    ):
        paths = likely_paths([table], parent, precedents.graph, context.catalog)
        if paths and all(key in precedents.graph.keys for key in paths[0]):
            if not known:  # nothing shows whether the rows of a hidden parent count
                raise NotUnderstood(word)
            if all(parent in one.tables for one in known):
                joins += paths[0]
    return tuple(dict.fromkeys(joins))


def unexplained(wanted: ImplicitMetric, tested: Collection[Place], precedents: Precedents) -> bool:
    """Whether the team always adds a condition to such a figure, which this one would lack."""
    known = precedents.of(wanted.table)
    known = [one for one in known if (wanted.table, wanted.column) in one.divisors] or known
    return any(
        place not in tested and all(any(place == p for p, _ in one.unasked) for one in known)
        for first in known[:1]
        for place, _ in first.unasked
    )


def _check_list(found: Subjects, ledger: Ledger) -> None:
    """Several must be a plain list, or else a clause may belong to one of them alone."""
    question = ledger.question
    starts = [one.start for one in (*question.conditions, *question.periods, *question.groups)]
    ranked = {ranking.by for ranking in question.rankings}
    for one, other in pairwise(found):
        is_repeated = found[one] == found[other]
        if is_repeated and (question.cues & {"share"} or other in ranked):
            continue
        is_split = any(one.start < start < other.start for start in starts)
        if is_repeated or is_split or not ledger.are_listed(one, other):
            raise NotUnderstood(one, other)


def adds_up(wanted: Metric | ImplicitMetric) -> bool:
    if isinstance(wanted, ImplicitMetric):
        return wanted.function in ("count", "sum")
    return is_total(wanted.value(lambda measure: measure.expression.copy()))


def _agrees(word: Token, metric: Metric | ImplicitMetric) -> bool:
    """Whether "total" or "average" says only what the metric is anyway."""
    if word.role == "count":
        return True
    if word.role == "sum" or isinstance(metric, ImplicitMetric):
        return word.role == "sum" and adds_up(metric)
    averages = any(measure.expression.find(exp.Avg) for measure in metric.measures)
    return averages or any(has_word(name, "average") for name in metric.names)


def in_unit(metric: Metric, unit: str) -> Metric | None:
    """The metric in another unit, if the one that it is kept in shows in its column's name."""
    calls = list(_totals(metric))
    columns = [call.this for call in calls if isinstance(call.this, exp.Column)]
    kept = unit_of(columns[0].name) if len(calls) == len(columns) == 1 else ""
    if not (size := factor_between(unit, kept)):
        return None
    if (factor := divisor_of(calls[0]) / size) == 1:
        return metric
    if kind_of(unit) == "money":
        return None
    first = exp.Placeholder(this="0")
    formula = exp.Mul(this=first, expression=exp.Literal.number(format(factor, "f")))
    return replace(metric, names=tuple(f"{name} {unit}s" for name in metric.names), formula=formula)


def _totals(metric: Metric) -> Iterator[exp.Expr]:
    for measure in metric.measures if metric.formula is None else ():
        yield from measure.expression.find_all(exp.Sum, exp.Avg, exp.Min, exp.Max)
