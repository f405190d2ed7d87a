"""The parts of a question that a follow-up can replace: values, times, limits and groupings."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from sqlrecall.analysis.quantities import find_quantities
from sqlrecall.analysis.relative_time import RELATIVE_PERIOD
from sqlrecall.types import Linked, Target

Kind = Literal["value", "time", "rank", "number", "grouping", "sorting"]

_TIME = re.compile(
    rf"{RELATIVE_PERIOD.pattern}|\bq[1-4]\b|第?[1-4一二三四]季度|[前后上下]一年", re.IGNORECASE
)
_CLAUSE = re.compile(
    r"\b(?:(?P<sort>(?:sort|order)(?:ed)? )|(?:group|grouped|split|broken down|break down) )?"
    r"(?:by|per|for each) (?!(?-i:[A-Z])|\d)(?:\w+)(?: (?!in|for|from|and|with|since|of|only|who"
    r"|that|where|by|per|is|are|was|were|over|under|before|after)[a-z]+\b)*"
    r"|按照?(?:[^，,？?]{1,8}?(?:(?P<zh_sort>排序|排列|排)|统计|分组|汇总)|[^，,？?]{1,8}(?=[，,？?]|$))",
    re.IGNORECASE,
)
_JOINER = re.compile(r"\s*(?:,|,? ?and|,? ?or|to|through|[-–~、和或与到至]|或者)\s*", re.IGNORECASE)
_LEAD = re.compile(
    r"(?:\b(?:not )?(?:in|for|during|on|from|to|of|at|by|since|before|after|until|between|outside"
    r"(?: of)?|except(?: for)?|excluding|without|not|over|under|above|below|at least|at most"
    r"|exactly|(?:more|less|fewer|greater|longer|shorter) than|top|bottom|first|last) (?:the )?"
    r"|[<>]=? ?|不?(?:超过|大于|小于|高于|低于|少于|多于|在)|至少|除了|[前后从到])$",
    re.IGNORECASE,
)
UNIT = re.compile(
    r" ?(?:(?:(?:milli)?second|minute|hour|day|week|month|year|[kmg]b|km|kg|mile)s?\b"
    r"|秒|分钟|个?小时|天|个月)",
    re.IGNORECASE,
)
_GENERIC_COLUMNS = {"name", "title", "label", "code", "type", "description", "名称", "名字", "类型"}
_RANKS = ("top", "bottom", "first", "last", "前", "后")
_RANKED = re.compile(r" (?:\w+est|most|least|best|worst|top)\b|[个名位首]?最", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    kind: Kind
    start: int
    end: int
    text: str
    lead: str = ""  # the words just before it that say how it applies, as typed
    targets: tuple[Target, ...] = ()
    several: bool = False  # a list or a range

    @property
    def relation(self) -> str:
        return self.lead.lower().removesuffix("the ").strip()

    @property
    def lead_start(self) -> int:
        return self.start - len(self.lead)


def parts_of(linked: Linked) -> list[Part]:
    text = linked.question
    found = [
        Part("value", link.start, link.end, link.text, targets=link.targets)
        for link in linked.links
        if link.kind == "value" and not link.text.isdigit()
    ]
    times = [Part("time", *match.span(), match[0]) for match in _TIME.finditer(text)]
    numbers = []
    for quantity in find_quantities(text):
        end = quantity.end + (bool(quantity.periods) and text[quantity.end :].startswith("年"))
        part = Part("time", quantity.start, end, text[quantity.start : end])
        if quantity.periods and not _is_amount(text, part):
            times.append(part)
        else:
            end = unit.end() if (unit := UNIT.match(text, end)) else end
            numbers.append(Part("number", part.start, end, text[part.start : end]))
    found += [*sorted(times, key=lambda part: -len(part.text)), *numbers]
    found += [Part("value", k.start, k.end, k.text) for k in linked.links if k.kind == "text"]
    for match in _CLAUSE.finditer(text):
        kind: Kind = "sorting" if match["sort"] or match["zh_sort"] else "grouping"
        found.append(Part(kind, *match.span(), match[0]))
    parts: list[Part] = []
    for part in found:
        if not any(part.start < other.end and other.start < part.end for other in parts):
            parts.append(part)
    return _joined([_with_lead(text, part) for part in sorted(parts, key=lambda p: p.start)], text)


def same_column(one: Part, other: Part) -> bool:
    """A name that the database does not hold may be of any column."""
    ours, theirs = (set(map(_kind_of, part.targets)) for part in (one, other))
    return bool(ours & theirs) or not (ours and theirs)


def _kind_of(target: Target) -> str:
    """Any table's country is a country, but a genre's name is not an artist's name."""
    column = (target.column or "").lower()
    return f"{target.table}.{column}" if column in _GENERIC_COLUMNS else column


def _is_amount(text: str, part: Part) -> bool:
    """The 2000 of "over 2000" is no year."""
    lead = _with_lead(text, part).relation
    compares = re.search("than|over|under|above|below|least|most|top|[<>过于少]", lead)
    return part.text.isdigit() and compares is not None


def _with_lead(text: str, part: Part) -> Part:
    match = _LEAD.search(text, max(part.start - 25, 0), part.start)
    part = replace(part, lead=match[0] if match else "")
    is_ranked = _RANKED.match(text, part.end) or re.search("最.{1,2}的$", text[: part.start])
    if part.kind == "number" and (part.relation in _RANKS or (not part.lead and is_ranked)):
        return replace(part, kind="rank")
    return part


def _joined(parts: list[Part], text: str) -> list[Part]:
    """Lists and ranges as one part. The ends of "from Paris to Berlin" stay two."""
    joined: list[Part] = []
    for part in parts:
        last = joined[-1] if joined else None
        between = text[last.end : part.start] if last else ""
        is_route = part.kind == "value" and between.strip() in ("to", "到", "至")
        alike = last and last.kind == part.kind and same_column(last, part)
        if last and alike and _JOINER.fullmatch(between) and not is_route:
            joined[-1] = replace(last, end=part.end, text=text[last.start : part.end], several=True)
        else:
            joined.append(part)
    return joined
