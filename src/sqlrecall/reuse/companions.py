"""Literals that the question never gave, and that may be facts about one of its values.

Beside city = 'Paris', country = 'France' is such a fact, and status = 'paid' is a standing rule.
"""

from collections.abc import Callable

from sqlglot import exp

from sqlrecall.database import Database
from sqlrecall.errors import QueryError
from sqlrecall.question.words import spaced
from sqlrecall.reuse.forms import UNIT_FACTORS
from sqlrecall.reuse.plans import Plan
from sqlrecall.reuse.sites import Site
from sqlrecall.reuse.staleness import is_fixed_time
from sqlrecall.sql.dialects import render

PROBE_SECONDS = 1
_FLAGS = {"0", "1", "y", "n", "t", "f", "yes", "no", "true", "false", "", "是", "否"}


def companions_hold(
    plan: Plan, bound: dict[Site, str], database: Database, is_open: Callable[[], bool]
) -> bool:
    """Whether they hold for a slot's new value too: by the rows, or else by the library."""
    names = {s: value for s, value in bound.items() if s.is_match and not is_fixed_time(s)}
    for companion in filter(_may_be_a_fact, plan.unexplained if names else ()):
        for site, value in names.items():
            table = site.column and site.column.table
            in_one_row = companion.column is not None and companion.column.table == table
            if in_one_row and any(stored == table for stored, _ in database.values()):
                if not _found_together(site, value, companion, database):
                    return False
            elif (in_one_row or site.number is None) and not is_open():
                return False
    return True


def _may_be_a_fact(site: Site) -> bool:
    if isinstance(site.node.parent, exp.Mul | exp.Div) and site.test is None:
        return site.number not in {*UNIT_FACTORS, 1, 10}  # a rate of tax or exchange
    if isinstance(site.node.parent, exp.AtTimeZone | exp.Select | exp.Alias):
        return True  # a zone, or a constant in the result such as a currency
    if isinstance(site.node.parent, exp.Replace):
        return any(map(str.isalnum, site.node.name))  # a dialling code, but not a space
    if not (site.is_match and site.column) or site.is_status:
        return False
    is_key = spaced(site.column.column or "").lower().endswith(("id", "key", "code"))
    return is_key or site.node.name.lower() not in _FLAGS


def _found_together(site: Site, value: str, companion: Site, database: Database) -> bool:
    assert site.subject and site.column and companion.test
    table = site.catalog.table(site.column.table)
    assert table is not None
    literal = exp.Literal.string(value) if site.node.is_string else exp.Literal.number(value)
    test = site.subject.like(literal) if site.is_like else site.subject.eq(literal)
    condition = exp.and_(test, companion.test)
    for column in condition.find_all(exp.Column):
        column.set("table", None)
    probe = exp.select("1").from_(database.table_sql(table), dialect=database.dialect)
    try:
        sql = render(probe.where(condition).limit(1), database.dialect)
        return bool(database.run(sql, timeout=PROBE_SECONDS).rows)
    except QueryError:
        return False
