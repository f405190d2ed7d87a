"""The parts of a question that a follow-up can replace: values, times, limits and groupings."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from sqlrecall.question.phrases import (
    AFTER_A_BOUND,
    BEFORE_A_BOUND,
    NEGATION,
    RANKING,
    SUPERLATIVE,
    comparison_at,
)
from sqlrecall.question.quantities import find_quantities
from sqlrecall.question.relative_time import RELATIVE_PERIOD
from sqlrecall.question.words import spaced
from sqlrecall.types import Linked, Target

Kind = Literal["value", "time", "rank", "number", "grouping", "sorting"]

UNIT = re.compile(
    r" ?(?:(?:(?:milli)?second|minute|hour|day|week|month|year|[kmg]b|km|kg|mile|percent"
    r"|dollar|euro)s?\b|%|秒|分钟|个?小时|天|个月|元|岁)",
    re.IGNORECASE,
)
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
_LEAD = re.compile(
    r"(?:(?<![a-z])(?:not |不)?(?:in|for|during|on|from|to|of|at|by|until|through|between|exactly"
    r"|outside(?: of)?|except(?: for)?|excluding|without|other than|not|top|bottom|first|last"
    rf"|best|worst|{'|'.join(BEFORE_A_BOUND.values())})(?: the)?(?: |(?<![a-z]))[$€£¥]?"
    r"|[<>]=? ?|不?在|除了|[前后从到])$",
    re.IGNORECASE,
)
_TAIL = re.compile(rf"(?:{'|'.join(AFTER_A_BOUND.values())}|之间)(?![a-z])", re.IGNORECASE)
_NEUTRAL = ("", "in", "for", "during", "on", "of", "at", "by", "在")
_JOINER = re.compile(r"\s*(?:,|,? ?and|,? ?or|to|through|[-–~、和或与到至]|或者)\s*", re.IGNORECASE)
_GENERIC_COLUMNS = {"name", "title", "label", "code", "type", "description", "名称", "名字", "类型"}
# Columns whose values, side by side, name one thing: Ana Lima; Paris, France; Toyota Corolla.
_FAMILIES = {
    "person": r"\b(?:first|middle|last|given|family|sur|fore|f|l) ?name|^[姓名]$|姓氏",
    "place": "country|city|state|region|province|continent|town|county|国家|城市|省|地区",
    "make": r"\b(?:make|maker|manufacturer|model)\b|型号|厂商",
}


@dataclass(frozen=True)
class Part:
    kind: Kind
    start: int
    end: int
    text: str
    targets: tuple[Target, ...] = ()
    lead: str = ""  # the words just before it that say how it applies, as typed
    tail: str = ""  # and those just after it, such as "or more"
    several: bool = False  # a list or a range
    pieces: tuple["Part", ...] = ()  # of a name that is spread over several columns

    @property
    def relation(self) -> str:
        lead = self.lead.lower().rstrip("$€£¥").removesuffix("the ").strip()
        return self.tail.strip().lower() if self.tail and lead in _NEUTRAL else lead

    @property
    def is_plain(self) -> bool:
        """Whether it is simply what is asked about, and no bound or exception."""
        return self.relation in _NEUTRAL

    @property
    def side(self) -> str:
        """ ">" for a lower bound and "<" for an upper one; else nothing."""
        said = f"{self.lead}#{self.tail}"
        comparison = comparison_at(said, len(self.lead), len(self.lead) + 1) or self.relation
        side = "<" if comparison in ("until", "through") else comparison[:1]
        if side not in ("<", ">"):
            return ""
        return "<>"[side == "<"] if NEGATION.search(self.lead) else side

    @property
    def is_excluded(self) -> bool:
        return not self.side and NEGATION.search(self.lead) is not None

    @property
    def family(self) -> str | None:
        """That of its best target that has one."""
        return next(filter(None, map(_family_of, self.targets)), None)

    @property
    def outer_start(self) -> int:
        return self.start - len(self.lead)

    @property
    def outer_end(self) -> int:
        return self.end + len(self.tail)


def parts_of(linked: Linked) -> list[Part]:
    text = linked.question
    parts: list[Part] = []
    for part in _possible_parts(linked):
        if not any(part.start < other.end and other.start < part.end for other in parts):
            parts.append(part)
    parts = [in_context(text, part) for part in sorted(parts, key=lambda part: part.start)]
    return _merged(_merged(parts, text, _as_one_name), text, _as_one_list)


def same_column(one: Part, other: Part) -> bool:
    """A name that the database does not hold may be of any column."""
    ours, theirs = (set(map(_kind_of, part.targets)) for part in (one, other))
    return bool(ours & theirs) or not (ours and theirs)


def without(text: str, parts: list[Part]) -> str:
    for part in reversed(parts):
        text = f"{text[: part.outer_start]} {text[part.outer_end :]}"
    return text


def in_context(text: str, part: Part) -> Part:
    """The part with the words around it that say how it applies."""
    lead = _LEAD.search(text, max(part.start - 25, 0), part.start)
    tail = _TAIL.match(text, part.end) if part.kind in ("number", "time") else None
    part = replace(part, lead=lead[0] if lead else "", tail=tail[0] if tail else "")
    is_ranked = SUPERLATIVE.match(text[part.end :].lstrip(" 个名位首")) or re.search(
        "最.{1,2}的$", text[: part.start]
    )
    if part.kind == "number" and (part.relation in RANKING or (is_ranked and not part.lead)):
        return replace(part, kind="rank")
    return part


def _possible_parts(linked: Linked) -> Iterator[Part]:
    """Of two that overlap, the first is taken."""
    text = linked.question
    for link in linked.links:
        if link.kind == "value" and not link.text.isdigit():
            yield Part("value", link.start, link.end, link.text, link.targets)
    times = [Part("time", *match.span(), match[0]) for match in _TIME.finditer(text)]
    numbers = []
    for quantity in find_quantities(text):
        start, end = quantity.start, quantity.end
        end += bool(quantity.periods) and text.startswith("年", end)
        time = Part("time", start, end, text[start:end])
        if quantity.periods and not _is_amount(in_context(text, time)):
            times.append(time)
        else:
            end = unit.end() if (unit := UNIT.match(text, end)) else end
            numbers.append(Part("number", start, end, text[start:end]))
    yield from sorted(times, key=lambda part: -len(part.text))
    yield from numbers
    yield from (Part("value", k.start, k.end, k.text) for k in linked.links if k.kind == "text")
    for match in _CLAUSE.finditer(text):
        is_sorting = match["sort"] or match["zh_sort"]
        yield Part("sorting" if is_sorting else "grouping", *match.span(), match[0])


def _is_amount(part: Part) -> bool:
    """The 2000 of "over 2000" is no year, though that of "after 2000" is."""
    is_of_time = re.search("since|before|after|until|through|later|earlier|[前后]", part.relation)
    is_bound = bool(part.side) and not is_of_time
    return part.text.isdigit() and (is_bound or part.relation == "top")


def _kind_of(target: Target) -> str:
    """Any table's country is a country, but a genre's name is not an artist's name."""
    column = (target.column or "").lower()
    return f"{target.table}.{column}" if column in _GENERIC_COLUMNS else column


def _family_of(target: Target) -> str | None:
    words = spaced(target.column or "").lower().replace("_", " ")
    return next((family for family, named in _FAMILIES.items() if re.search(named, words)), None)


def _merged(
    parts: list[Part], text: str, join: Callable[[Part, str, Part], Part | None]
) -> list[Part]:
    """With each two neighbours as one, where `join` makes one of them and the text between."""
    merged: list[Part] = []
    for part in parts:
        if merged and (both := join(merged[-1], text[merged[-1].end : part.start], part)):
            merged[-1] = replace(both, end=part.end, text=text[both.start : part.end])
        else:
            merged.append(part)
    return merged


def _as_one_name(first: Part, gap: str, second: Part) -> Part | None:
    families = {part.family for part in (first, second) if part.targets}
    if not first.kind == second.kind == "value" or len(families) != 1 or None in families:
        return None
    gaps = ["", " ", "的"]
    if first.targets and second.targets:
        # "Paris, Berlin" is a list. Dublin is both a city and a state, so only the best counts.
        is_list = _kind_of(first.targets[0]) == _kind_of(second.targets[0])
        gaps += [", ", " in "] if families == {"place"} and not is_list else []
    if gap not in gaps:
        return None
    pieces = (*(first.pieces or (first,)), second)
    return replace(first, targets=first.targets + second.targets, pieces=pieces)


def _as_one_list(first: Part, gap: str, second: Part) -> Part | None:
    """Lists and ranges. The ends of "from Paris to Berlin" stay two."""
    is_route = first.kind == "value" and gap.strip() in ("to", "到", "至")
    alike = first.kind == second.kind and same_column(first, second)
    if not alike or is_route or not _JOINER.fullmatch(gap):
        return None
    return replace(first, tail=second.tail, several=True, pieces=())
