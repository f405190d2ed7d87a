"""Units that a question gives a number in, and that a column may keep it in."""

import re
from decimal import Decimal

from sqlrecall.question.inflection import singular

# What a number in some unit is multiplied by, to get the units that columns are kept in.
FACTORS = {
    word: tuple(map(Decimal, factors.split()))
    for words, factors in {
        "second sec 秒": "1000",
        "minute min 分钟": "60 60000",
        "hour 小时 个小": "60 3600 3600000",
        "% percent": "0.01",
        "kb kilobyte": "1000 1024",
        "mb megabyte": "1000000 1048576",
        "gb gigabyte": "1000000000 1073741824",
        "km kilometer kilometre kg kilogram 公里 千米 公斤": "1000",
        "dollar euro 元": "100",
    }.items()
    for word in words.split()
}
# Each unit's kind and size. "Min" is left out: in a column's name it is mostly a minimum.
_SIZES = {
    word: (kind, size)
    for kind, sizes in {
        "time": {"millisecond ms 毫秒": 1, "second sec 秒": 1000, "minute 分钟": 60_000}
        | {"hour 小时": 3_600_000},
        "data": {"byte": 1, "kb kilobyte": 10**3, "mb megabyte": 10**6, "gb gigabyte": 10**9},
    }.items()
    for words, size in sizes.items()
    for word in words.split()
}


def factor_between(said: str, kept: str) -> Decimal | None:
    """What to multiply by, if both words are units of one kind."""
    one, other = _SIZES.get(said), _SIZES.get(kept)
    return Decimal(one[1]) / other[1] if one and other and one[0] == other[0] else None


def unit_after(text: str, end: int) -> str:
    """The word after a number, in the singular, as the tables here have it."""
    found = re.match(r"(?i)[ -]?个?([a-z]+|%|分钟|小时|公里|千米|公斤|.)", text[end:])
    return singular(found[1].lower()) if found else ""
