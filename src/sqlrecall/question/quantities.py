"""The numbers and dates of a question, with their values, in English and Chinese.

Whatever could be read in two ways is either left unread or given with both readings.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

Unit = Literal["year", "quarter", "month", "day", "month name"]


class Period(NamedTuple):
    unit: Unit
    first: date
    last: date
    order: str = ""  # "mdy" or "dmy", for a date such as 03/04/2024

    @property
    def next_day(self) -> date:
        return self.last + timedelta(1)


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number, a period, or both: 2024 may be either."""

    start: int
    end: int
    text: str
    number: Decimal | None = None
    periods: tuple[Period, ...] = ()

    @property
    def scale(self) -> int:
        """What its last word multiplies by: 1000 for "2 thousand", and 1 for "2000"."""
        powers = (power for word, power in _SCALES.items() if self.text.lower().endswith(word))
        return int(10 ** max(powers, default=0))


MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_SHORT_MONTHS = tuple(month[:3] for month in MONTHS)
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
_NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_HAN_DIGITS = {char: n for n, char in enumerate("零一二三四五六七八九")} | {"两": 2}
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "billion": 9}
_SCALES |= {"十": 1, "百": 2, "千": 3, "万": 4, "百万": 6, "千万": 7, "亿": 8}
_NARROW = str.maketrans("０１２３４５６７８９．－／", "0123456789.-/")

_YEAR = r"(?P<y>(?:19|2[01])\d\d)"
_FULL_MONTH = "|".join(month for month in MONTHS if month != "may")  # which is also a verb
_MONTH = rf"(?P<m>{_FULL_MONTH}|sept|{'|'.join(_SHORT_MONTHS)})\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_HAN_MONTH = r"(?P<m>\d\d?|十[一二]?|[一二三四五六七八九]) ?月份?"
_BEFORE, _AFTER = r"(?<![a-z\d_.:/])(?<!\d,)", r"(?![a-z\d_]|[.,:/]\d)"
_DATES = tuple(
    re.compile(f"{_BEFORE}{pattern}{_AFTER}", re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_YEAR}[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
        rf"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.]{_YEAR}",
        rf"{_MONTH} {_DAY} ?,? {_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH},? {_YEAR}",
        rf"{_YEAR} ?年 ?{_HAN_MONTH}(?: ?(?P<d>\d\d?) ?[日号])?",
        rf"{_YEAR} ?年 ?第?(?P<q>[1-4一二三四])季度",
        rf"q(?P<q>[1-4]),? (?:of )?{_YEAR}",
        rf"{_YEAR}[ -]?q(?P<q>[1-4])",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"{_YEAR}[-/](?P<m>\d\d)",
        rf"(?P<m>\d\d?)/{_YEAR}",
        rf"(?P<m>{_FULL_MONTH}|(?-i:May)(?! I\b))",
        rf"(?<![十百]){_HAN_MONTH}",
    )
)
_MAY_HOLD_DATE = re.compile(rf"\d{{4}}|月|may|{_FULL_MONTH}", re.IGNORECASE)
_UNDER_100 = (
    rf"(?:{'|'.join(_TENS.split())})(?:[ -](?:{'|'.join(_SMALL.split()[1:10])}))?"
    rf"|{'|'.join(_SMALL.split())}"
)
_NUMBER = re.compile(
    rf"{_BEFORE}(?P<digits>-?(?:\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+))"
    rf"(?: ?(?P<scale>[百千]?万|[百千亿]|hundred|thousand|million|billion)|(?P<k>k))?{_AFTER}"
    rf"|\b(?P<words>{_UNDER_100}|a(?= hundred| thousand| million))"
    r"(?: (?P<times>(?:hundred )?(?:thousand|million|billion)|hundred))?\b"
    r"|(?P<han>[零一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]*)",
    re.IGNORECASE | re.ASCII,
)
# Han numerals are also parts of ordinary words, and count only beside one of these.
_COUNTS_AFTER = tuple("个名位首条张件家笔次天年岁元块本款种部人台所门项分小秒周倍的以")
_COUNTS_BEFORE = ("前", "超过", "大于", "小于", "少于", "多于", "高于", "低于", "至少")


def find_quantities(text: str) -> list[Quantity]:
    """In order, and not overlapping."""
    plain = text.translate(_NARROW)
    found = []
    for pattern in _DATES if _MAY_HOLD_DATE.search(plain) else ():
        for match in pattern.finditer(plain):
            start, end = match.span()
            # A date that does not exist is blanked too, so that its parts are not read as numbers.
            plain = plain[:start] + "\0" * (end - start) + plain[end:]
            if periods := tuple(_periods(match.groupdict())):
                found.append(Quantity(start, end, text[start:end], periods=periods))
    for match in _NUMBER.finditer(plain):
        if (number := _number(match)) is not None:
            start, end = match.span()
            years = tuple(_periods({"y": match[0]})) if re.fullmatch(_YEAR, match[0]) else ()
            found.append(Quantity(start, end, text[start:end], number, years))
    return sorted(found, key=lambda quantity: quantity.start)


def _periods(parts: dict[str, str]) -> Iterator[Period]:
    numbers = {name: _part(text) for name, text in parts.items() if text}
    year = numbers.get("y", 2000)
    if "a" in numbers:
        a, b = numbers["a"], numbers["b"]
        for order, month, day in (("mdy", a, b), ("dmy", b, a))[: 1 + (a != b)]:
            with suppress(ValueError):
                when = date(year, month, day)
                yield Period("day", when, when, order if a != b else "")
        return
    with suppress(ValueError):
        if "d" in numbers:
            when = date(year, numbers["m"], numbers["d"])
            yield Period("day", when, when)
        elif "m" in numbers:
            yield _months("month" if "y" in numbers else "month name", year, numbers["m"], 1)
        elif "q" in numbers:
            yield _months("quarter", year, 3 * numbers["q"] - 2, 3)
        else:
            yield _months("year", year, 1, 12)


def _months(unit: Unit, year: int, first: int, count: int) -> Period:
    last = first + count - 1
    return Period(unit, date(year, first, 1), date(year, last, monthrange(year, last)[1]))


def _part(text: str) -> int:
    if text.isdecimal():
        return int(text)
    return _SHORT_MONTHS.index(text[:3].lower()) + 1 if text.isascii() else _han_number(text) or 0


def _number(match: re.Match[str]) -> Decimal | None:
    if numeral := match["han"]:
        before, after = match.string[: match.start()], match.string[match.end() :]
        counted = before.endswith(_COUNTS_BEFORE) or after.startswith(_COUNTS_AFTER)
        value = (
            _han_number(numeral) if counted and not before.endswith(("第", "哪", "每")) else None
        )
        return None if value is None else Decimal(value)
    if words := match["words"]:
        number = Decimal(sum(_NUMBER_WORDS.get(w, 1) for w in re.split("[ -]", words.lower())))
    else:
        number = Decimal(match["digits"].replace(",", ""))
    if scale := match["scale"] or match["k"] or match["times"]:
        power = sum(_SCALES[word] for word in scale.lower().split())
        number = Decimal(f"{number.scaleb(power).normalize():f}")
    return number


def _han_number(numeral: str) -> int | None:
    """None for 两三 (two or three) and for 三万五, whose last unit is left unsaid."""
    if re.search("[一二两三四五六七八九]{2}|[百千万亿][一二两三四五六七八九]$|万亿|^零.", numeral):
        return None
    total = group = digit = 0
    for char in numeral:
        if char in _HAN_DIGITS:
            digit = _HAN_DIGITS[char]
        elif char in "万亿":
            total, group, digit = total + (group + digit) * 10 ** _SCALES[char], 0, 0
        else:
            group, digit = group + (digit or 1) * 10 ** _SCALES[char], 0
    return total + group + digit
