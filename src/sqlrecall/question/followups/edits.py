"""The words that put a new part into the earlier question, in place of an old one or at its end."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sqlrecall.question.followups.fragments import Fragment
from sqlrecall.question.followups.parts import UNIT, Part
from sqlrecall.question.relative_time import RELATIVE_PERIOD
from sqlrecall.question.words import has_chinese

_YEAR = re.compile(r"\d{4}年?")
_PART_OF_YEAR = re.compile(r"[A-Za-z]+[1-4]?|第?[\d一二三四五六七八九十]{1,2} ?(?:月份?|季度)")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply(question: str, edits: Iterable[Edit]) -> str:
    for start, end, text in sorted(edits, reverse=True):
        if start == 0 and question[0].isupper():
            text = text[:1].upper() + text[1:]
        question = question[:start] + text + question[end:]
    return question


def as_addition(part: Part, body: str) -> str:
    text = _spelt_for(part, body) + part.tail
    is_filter = part.kind in ("value", "time") and part.is_plain
    if has_chinese(body):
        if part.kind == "rank":
            return f"，只看{part.lead}{text}个"
        return f"，只看{text}" if is_filter else f"，{part.lead}{text}"
    if part.kind == "rank":
        return f", {part.lead.lower()}{text} only"
    if part.kind == "sorting" or part.is_excluded:
        return f", {part.lead.lower()}{text}"
    if part.kind == "grouping":
        return f" {text[0].lower()}{text[1:]}"
    if part.lead or not is_filter or _needs_no_preposition(text):
        return f" {part.lead.lower()}{text}"
    return f" in {text}" if part.family == "place" or part.kind == "time" else f" for {text}"


def as_replacement(old: Part, new: Part, fragment: Fragment, body: str) -> Edit:
    text, is_chinese = _spelt_for(new, body), has_chinese(body)
    if fragment.intent == "widen" and new.kind in ("value", "time", "grouping"):
        return Edit(old.end, old.end, f"和{text}" if is_chinese else f" and {text}")
    years = set(_YEAR.findall(old.text)) if new.kind == "time" else set()
    if len(years) == 1 and _YEAR.fullmatch(text) and new.is_plain:
        if not (_YEAR.fullmatch(old.text) or (new.lead and old.side)):
            return Edit(old.start, old.end, _YEAR.sub(text, old.text))  # the same months
    elif len(years) == 1 and _PART_OF_YEAR.fullmatch(text) and not RELATIVE_PERIOD.match(text):
        text = f"{years.pop()}{text}" if has_chinese(text) else f"{text} {years.pop()}"
    if new.kind == "number" and (unit := UNIT.search(old.text)) and not UNIT.search(text):
        text += unit[0]
    lead, tail = _relation_for(old, new, fragment, body)
    return Edit(old.outer_start, old.outer_end, lead + text + tail)


def _relation_for(old: Part, new: Part, fragment: Fragment, body: str) -> tuple[str, str]:
    """The words before and after the new text: its own if they say something, or else the old."""
    inside = "" if has_chinese(body) else "in "
    if new.kind == "rank" and not old.lead and new.relation in ("top", "first", "前"):
        return "", ""
    if new.relation in ("not", "other than") and old.is_plain:
        return f"not {_with_article_of(new, old.lead)}", ""
    if new.tail and not new.lead:
        return old.lead if old.relation in ("in", "of", "for", "在") else "", new.tail
    if not new.is_plain and new.relation != old.relation:
        return new.lead, new.tail
    if new.kind == "time" and old.is_plain and not has_chinese(body):
        if _needs_no_preposition(new.text):
            return "", ""
        return old.lead or (inside if RELATIVE_PERIOD.match(old.text) else ""), ""
    if new.relation in ("in", "during", "在") and not old.is_plain:
        return new.lead if has_chinese(new.lead) == has_chinese(body) else inside or "在", ""
    # "Since 2022" and "between 2021 and 2022" both become "in 2024" after "only 2024".
    loses_an_end = old.several and not new.several and old.relation in ("between", "from", "从")
    is_bounded = new.kind == "time" and not old.is_plain and new.is_plain
    if is_bounded and (loses_an_end or fragment.intent == "narrow"):
        return inside, ""
    if new.several and old.side and new.is_plain:
        return inside if new.kind == "time" else "", ""  # "5 to 10" is not "over 5 to 10"
    # The article goes with the value, unless a noun follows: "in the UK", "the Jazz tracks".
    if new.kind == "value" and (new.lead.endswith("the ") or not body[old.end :].strip()):
        return _with_article_of(new, old.lead), ""
    return old.lead, old.tail


def _with_article_of(new: Part, lead: str) -> str:
    return lead.removesuffix("the ") + ("the " if new.lead.endswith("the ") else "")


def _needs_no_preposition(time: str) -> bool:
    """As "last year" and "today", unlike "the last 3 years"."""
    is_span = re.match(r"(?i)the |past |previous |\w+ \w+ \w+s$", time)
    return bool(RELATIVE_PERIOD.fullmatch(time)) and not is_span


def _spelt_for(part: Part, body: str) -> str:
    """The part as typed, or as stored where it was typed in the other language."""
    if has_chinese(part.text) and not has_chinese(body) and not part.several:
        stored = [piece.targets[0].value or "" for piece in part.pieces or [part] if piece.targets]
        return " ".join(stored) or part.text.removesuffix("年")
    is_year = part.kind == "time" and part.text.isdigit()
    return f"{part.text}年" if is_year and has_chinese(body) else part.text
