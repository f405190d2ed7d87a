"""The forms in which a number or date of a question can stand in a literal."""

import re
from decimal import Decimal
from typing import NamedTuple

from sqlrecall.question.inflection import singular
from sqlrecall.question.quantities import Period, Quantity
from sqlrecall.question.units import FACTORS
from sqlrecall.reuse.wording import Wording

PLAIN = "plain"
MONTH, QUARTER, YEAR = PARTS = ("month", "quarter", "year")

UNIT_FACTORS = frozenset(
    map(Decimal, (7, 12, 24, 60, 100, 365, 1000, 1024, 3600, 60_000, 86_400, 10**6, 2**20))
)
_DAY_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d")
_MONTH_FORMATS = ("%Y-%m", "%Y/%m", "%Y%m")
_DRESSED = re.compile(
    r"(%?)(\d{4}[-/]\d\d(?:[-/]\d\d)?|\d*\.?\d+)([ T]\d\d:\d\d[\d:.+Z-]*|[-/ ]?%|)"
    r"|([+-]?)(\d+)( (?:second|minute|hour|day|week|month|year)s?)",
    re.IGNORECASE,
)


class Dressed(NamedTuple):
    """A literal's number or date, with the wildcards, sign, time of day or unit around it."""

    before: str
    core: str
    after: str

    @property
    def number(self) -> Decimal | None:
        return None if "-" in self.core or "/" in self.core else Decimal(self.core)


def undress(literal: str) -> Dressed | None:
    match = _DRESSED.fullmatch(literal)
    return match and Dressed(*(part for part in match.groups() if part is not None))


def forms_of(quantity: Quantity, period: Period | None, unit: Wording) -> dict[str, str]:
    """Each way to write the quantity, without its sign, by the name of the form."""
    forms = {}
    if quantity.number is not None:
        forms[PLAIN] = f"{quantity.number.copy_abs():f}"
        words = (singular("".join(unit[:1])), "".join(unit))
        for factor in (factor for word in words for factor in FACTORS.get(word, ())):
            forms[f"times {factor}"] = f"{(abs(quantity.number) * factor).normalize():f}"
    if period is None:
        return forms
    if period.unit != "month name":
        edges = {"first": period.first, "last": period.last, "next": period.next_day}
        formats = _DAY_FORMATS if period.unit == "day" else _DAY_FORMATS + _MONTH_FORMATS
        for edge, day in edges.items():
            forms |= {f"{edge} {each}": day.strftime(each) for each in formats}
    if period.unit in ("month", "quarter"):
        forms[YEAR] = str(period.first.year)
    if period.unit in ("month", "month name"):
        forms[MONTH] = str(period.first.month)
    if period.unit == "quarter":
        forms[QUARTER] = str(period.last.month // 3)
    return forms


def form_in(literal: Dressed, forms: dict[str, str]) -> str | None:
    """The first of the forms that gives this number or date."""
    core, number = literal.core, literal.number
    for form, text in forms.items():
        if text == core or (number is not None and "%" not in form and Decimal(text) == number):
            return form
    return None
