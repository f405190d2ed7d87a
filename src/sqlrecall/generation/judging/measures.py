"""Words that measure by a column without naming it: "cheapest", "latest", "taller"."""

import re

from sqlrecall.question.words import fold, name_words, stem, tokenize
from sqlrecall.sql.catalog import Column

_TIME_WORDS = "date year time 日期 时间 年份"
# With the words of such a column's name.
_MEASURES = {
    "old older oldest young younger youngest aged 岁 年轻 年长": "age birth dob born 年龄 出生",
    "recent recently latest earliest newest first last oldest 最近 最早 最新": _TIME_WORDS,
    "before after since when": _TIME_WORDS,
    "expensive cheap cheaper cheapest pricey priciest costly pay paid spent 贵 最贵 便宜": (
        "price cost amount fee total 价格 金额 单价"
    ),
    "heavy heavier heaviest light lighter lightest weigh 重 最重": "weight 重量",
    "tall taller tallest short shorter shortest": "height 身高 高度",
    "long longer longest short shorter shortest 最长 最短": (
        "length duration minutes seconds milliseconds 长度 时长"
    ),
    "big bigger biggest large larger largest small smaller smallest": "area size capacity 面积",
    "people populous populated inhabitants citizens": "population 人口",
}
_MEASURED_EXTREME = re.compile(
    r"\b(?:(?:old|young|lat|earli|new|cheap|prici|heavi|light|tall|short|long|high|low)est"
    r"|(?:most|least) (?:expensive|recent))\b|最(?:[贵重轻长短早晚新高低]|便宜|年)",
    re.IGNORECASE,
)


def measures_in(question: str) -> set[str]:
    said = {fold(word.text) for word in tokenize(question)}
    return _stems(" ".join(v for words, v in _MEASURES.items() if said & set(words.split())))


def is_measure(column: Column, measures: set[str]) -> bool:
    is_a_date = column.kind == "time" and "date" in measures
    return is_a_date or not measures.isdisjoint(name_words(column.name))


def is_about_time(column: Column) -> bool:
    return is_measure(column, _stems(_TIME_WORDS))


def ranks_by_measure(question: str) -> bool:
    """Whether it asks for "the longest" or "the most expensive", and not for the most rows."""
    return _MEASURED_EXTREME.search(question) is not None


def _stems(words: str) -> set[str]:
    return set(map(stem, words.split()))
