"""Turns a follow-up such as "what about Canada?" into a full question, with no model."""

from sqlrecall.question.follow_ups.fragments import read_fragment, replaced_in
from sqlrecall.question.follow_ups.merging import merge
from sqlrecall.question.parser import Parser
from sqlrecall.question.words import clean_question
from sqlrecall.types import Trace

__all__ = ["complete_follow_up"]


def complete_follow_up(text: str, earlier_text: str, parser: Parser, trace: Trace) -> str:
    """The full question as understood. One that stands alone comes back unchanged."""
    earlier = parser.parse(clean_question(earlier_text))
    full = replaced_in(earlier, text, parser)
    if full is None and (fragment := read_fragment(text, earlier, parser)):
        full = merge(earlier, fragment)
    if full is None:
        return text
    with trace.step("follow-up", asked=text, earlier=earlier.text) as step:
        understood = step.details["understood"] = clean_question(full)
    return understood
