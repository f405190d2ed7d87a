"""What a team has defined, held against any query."""

from collections.abc import Iterator

from sqlrecall.checks.findings import Context, Finding
from sqlrecall.definitions import Filter, Metric
from sqlrecall.definitions.departures import Departure, departures
from sqlrecall.definitions.enforcement import Enforced
from sqlrecall.question.question import Token
from sqlrecall.sql.query import Query


def hold_to_metrics(query: Query, context: Context) -> Iterator[Finding]:
    for metric in context.metrics:
        names = [
            t for t in context.question.tokens if context.definitions.metric(t.defined) is metric
        ]
        if any(_is_a_figure(name, query, context) for name in names):
            # "In minutes" asks for other arithmetic than the definition has.
            has_unit = any(token.role == "unit" for token in context.question.rest)
            for found in [
                d for d in _departures(metric, query, context) if d.kind != "scale" or not has_unit
            ][:2]:
                yield Finding(
                    f"findings.departs_{found.kind}", {"part": found.part, "metric": metric.name}
                )


def followed_metrics(query: Query, context: Context) -> list[Metric]:
    return [metric for metric in context.metrics if not _departures(metric, query, context)]


def about_filter(key: str, found: Filter, context: Context) -> Finding:
    return Finding(key, {"table": context.name_of((found.table, "")), "filter": found.text})


def filter_warnings(enforced: Enforced, context: Context) -> list[str]:
    found = [about_filter("findings.hidden_rows", one, context) for one in enforced.asked_about]
    found += [
        about_filter("findings.unfiltered_view", one.filter, context) for one in enforced.unenforced
    ]
    return [finding.sentence(context.question) for finding in found]


def _departures(metric: Metric, query: Query, context: Context) -> list[Departure]:
    return departures(query.tree, metric, context.definitions, context.database)


def _is_a_figure(name: Token, query: Query, context: Context) -> bool:
    """Where "orders" is a table and a metric, only a count of them is the metric."""
    question = context.question
    if name.kind == "metric":
        return not any(
            group.start == name.start or name in group.tokens for group in question.groups
        )
    is_counted = any(one.function == "count" and one.subject == name for one in question.aggregates)
    return is_counted or any(ranking.by == name for ranking in question.rankings)
