"""Rules for examples whose SQL fits a range only at the values that they were written for."""

import re

from sqlglot import exp

from sqlrecall.question.phrases import RANKING
from sqlrecall.reuse.mentions import Mention, Question
from sqlrecall.reuse.plans import Plan, Slot
from sqlrecall.reuse.staleness import is_about_time, is_fixed_time

_COMPUTED_RANK = (exp.Column, exp.Window)
_BOUND_BEFORE = RANKING | {"than", "least", "most", "over", "under", "above", "below", "since"}
_BOUND_BEFORE |= {"before", "after", "until", "till", "through", "过", "<", ">"}
_BOUND_AFTER = re.compile(
    r"[年分岁个] 以|以 [上下来前后内]|\+|onward|(?:or|and) (?:more|less|\w+er|up|above|below)"
)
_RANGE = re.compile(r"\s*年?\s*(?:to|through|thru|until|till|[-–~到至])\s*", re.IGNORECASE)
_ONE_WAY = re.compile(
    r"\b(?:since|after|before|until|till|from|to|by|through|thru|between|than|later|earlier|prior"
    r"|onwards?|beyond|starting|beginning|post|pre|as (?:of|at)|least|most|over|under"
    r"|above|below)\b|[<>+–~前后起至到截止从自于]|以来|之间|开始|\d ?- ?\d{4}",
    re.IGNORECASE,
)


def is_matched_as_asked(plan: Plan, slot: Slot) -> bool:
    """= and IN do for a range only by luck: "2021 to 2022" has two years, and "top 1" one rank."""
    matches = [site for site in slot.sites if site.is_match]
    if slot.mention.quantity is None or not matches:
        return True
    question = plan.pattern.question
    is_first_rank = any(
        site.node.name == "1" and not site.column and isinstance(site.subject, _COMPUTED_RANK)
        for site in matches
    )
    return not (
        is_first_rank
        or question.word_before(slot.mention) in _BOUND_BEFORE
        or _BOUND_AFTER.match(" ".join(question.words_after(slot.mention)))
        or any(
            _span_a_range(question, slot.mention, other.mention)
            for other in plan.slots
            if other.mention.quantity and any(s.about == matches[0].about for s in other.sites)
        )
    )


def _span_a_range(question: Question, *ends: Mention) -> bool:
    low, high = sorted(ends, key=lambda mention: mention.first)
    gap = question.text[question.tokens[low.stop - 1].end : question.tokens[high.first].start]
    is_between = question.word_before(low) == "between" or "之间" in question.text
    return low is not high and (is_between or _RANGE.fullmatch(gap) is not None)


def is_bounded_as_asked(plan: Plan, slot: Slot) -> bool:
    """>= '2025-01-01' does for "in 2025" only while 2025 is the last year."""
    tests = {type(site.test) for site in slot.sites}
    is_one_way = tests <= {exp.GT, exp.GTE} or tests <= {exp.LT, exp.LTE}
    if not (is_one_way and slot.mention.quantity and all(map(is_fixed_time, slot.sites))):
        return True
    return _ONE_WAY.search(plan.pattern.question.text) is not None


def sets_no_divisor(plan: Plan, slot: Slot) -> bool:
    """The 24 of SUM(total) / 24 is the months from 2021 to 2022."""
    is_one_end = len(slot.sites) == 1 and any(
        not site.is_match
        and (is_fixed_time(site) or is_about_time(site) or site.side is not site.node)
        for site in slot.sites
    )
    return not is_one_end or not any(
        isinstance(division := site.side.parent, exp.Div)
        and division.expression is site.side
        and division.this.find(exp.AggFunc)
        and site.number not in (1, 100, 1000, 10**6)
        for site in plan.unexplained
    )
