"""Whether an example was right only on the day it was written."""

import re
from collections.abc import Sequence

from sqlglot import exp

from sqlrecall.question.relative_time import may_move_with_time
from sqlrecall.reuse.sites import Site

_OPEN_ENDED = re.compile(r"\b(?:since|onwards?|aged?|old(?:er)?|younger)\b|以来|年龄|岁", re.I)
_DATE = re.compile(
    r"(?<!\d)(?:19|2[01])\d\d[-/.年]\d|\d[-/](?:19|2[01])\d\d|[a-z]{3}\W+20\d\d", re.I
)
_COMPACT_DATE = re.compile(
    r"%?(?:19|2[01])\d\d(?:[01]\d(?:[0-3]\d)?|\W?Q[1-4])?\W?%?|1\d{9}(?:000)?"
)
_NO_DATE = ("1900-01-01", "1970-01-01")  # what stands for "unknown" and for the epoch
_ABOUT_TIME = re.compile(
    r"year|month|week|quarter|semester|season|period|date|time|birth|\bdob\b|\byr\b|\bfy\b"
    r"|_(?:at|on|ts|dt|day)\b|[年月日]|时间|季度"
)
_CLOCKS = (exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp, exp.CurrentDatetime)


def is_about_time(site: Site) -> bool:
    return _ABOUT_TIME.search(site.about) is not None


def is_fixed_time(site: Site) -> bool:
    """Whether a literal is a point in the calendar."""
    text = site.node.name
    if _DATE.search(text):
        return not text.startswith(_NO_DATE)
    # A bare 2024 is a year beside a time, inside a function, or where an age is worked out.
    return _COMPACT_DATE.fullmatch(text) is not None and (
        is_about_time(site)
        or site.node.is_string
        or isinstance(site.node.parent, exp.Sub | exp.Func)
    )


def is_stale(question: str, sites: Sequence[Site], unexplained: Sequence[Site]) -> bool:
    """`unexplained` are the literals that the question does not give."""
    fixed = [site for site in unexplained if is_fixed_time(site)]
    if not may_move_with_time(question):
        # A date from nowhere stands for "now" under some other word: new, active, aged 40.
        given = [s.node.name[:4] for s in sites if s not in unexplained and is_fixed_time(s)]
        years = {int(year) for year in [*given, *re.findall(r"\d{4}", question)] if year.isdigit()}
        open_ended = _OPEN_ENDED.search(question)
        return any(open_ended or not years & _years_near(site.node.name) for site in fixed)
    if fixed or _reads_clock(sites):
        return bool(fixed)
    return any(map(is_fixed_time, sites)) or any(map(_may_be_time, unexplained))


def _years_near(literal: str) -> set[int]:
    return {int(year) + step for year in re.findall(r"\d{4}", literal) for step in (-1, 0, 1)}


def _reads_clock(sites: Sequence[Site]) -> bool:
    now = any(site.node.name.lower() == "now" for site in sites)
    return now or any(site.node.root().find(*_CLOCKS) for site in sites[:1])


def _may_be_time(site: Site) -> bool:
    """A period's number or code, such as month = 3 or semester_id = 17."""
    if site.subject is None or site.side is not site.node:
        return False
    return is_about_time(site) or (site.node.name.isdigit() and int(site.node.name) > 1)
