"""The notations in which a number or period of a question can stand in a literal."""

import re
from decimal import Decimal
from typing import NamedTuple

from sqlrecall.question.periods import Period
from sqlrecall.question.units import factors_of
from sqlrecall.reuse.forms import Slot

PLAIN, TEXT = "plain", "text"
MONTH, QUARTER, YEAR = PARTS = ("month", "quarter", "year")

UNIT_FACTORS = frozenset(
    map(Decimal, (7, 12, 24, 60, 100, 365, 1000, 1024, 3600, 60_000, 86_400, 10**6, 2**20))
)
_DAY_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d")
_MONTH_FORMATS = ("%Y-%m", "%Y/%m", "%Y%m")
# Any other time of day, or offset, may belong to the season of that date.
_EDGE_OF_DAY = r"[ T](?:00:00(?::00(?:\.0+)?)?|23:59(?::59(?:\.9+)?)?)(?:Z|[+-]00(?::?00)?)?"
_NUMERAL = re.compile(
    rf"(%?)(\d{{4}}[-/]\d\d(?:[-/]\d\d)?|\d*\.?\d+)({_EDGE_OF_DAY}|[-/ ]?%|)"
    r"|([+-]?)(\d+)( (?:second|minute|hour|day|week|month|year)s?)",
    re.IGNORECASE,
)


class Numeral(NamedTuple):
    """A literal's number or date, with the wildcards, sign, time of day or unit around it."""

    before: str
    digits: str
    after: str

    @property
    def number(self) -> Decimal | None:
        return None if "-" in self.digits or "/" in self.digits else Decimal(self.digits)


def numeral_in(literal: str) -> Numeral | None:
    match = _NUMERAL.fullmatch(literal)
    return match and Numeral(*(part for part in match.groups() if part is not None))


def number_of(slot: Slot) -> Decimal | None:
    """Also the 30 of "the last 30 days"."""
    periods = slot.value.periods
    return Decimal(periods[0].units) if periods and periods[0].is_rolling else slot.value.number


def notations_of(slot: Slot, period: Period | None) -> dict[str, str]:
    """Each way to write the value, without its sign, by the name of the notation."""
    found = {}
    if (number := number_of(slot)) is not None:
        found[PLAIN] = f"{number.copy_abs():f}"
        for factor in sorted(factors_of(slot.unit)):
            found[f"times {factor}"] = f"{(abs(number) * factor).normalize():f}"
    if period is None or period.is_relative:
        return found
    if not period.lacks_year:
        edges = {"first": period.first, "last": period.last, "next": period.end}
        formats = _DAY_FORMATS if period.unit == "day" else _DAY_FORMATS + _MONTH_FORMATS
        for edge, day in edges.items():
            found |= {f"{edge} {each}": day.strftime(each) for each in formats}
        if period.unit in ("month", "quarter") and not period.is_fiscal:
            found[YEAR] = str(period.first.year)
    if period.unit == "month":
        found[MONTH] = str(period.first.month)
    if period.unit == "quarter" and not period.is_fiscal:
        found[QUARTER] = str(period.last.month // 3)
    return found


def notation_of(literal: Numeral, notations: dict[str, str]) -> str | None:
    """The first of the notations that gives this number or date."""
    digits, number = literal.digits, literal.number
    for name, text in notations.items():
        if text == digits or (number is not None and "%" not in name and Decimal(text) == number):
            return name
    return None
