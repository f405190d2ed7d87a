"""Turns a follow-up such as "what about Canada?" into a full question, with no model."""

from sqlrecall.question.linking import Linker
from sqlrecall.question.words import clean_question
from sqlrecall.types import Trace

__all__ = ["complete_follow_up"]


def complete_follow_up(question: str, earlier_question: str, linker: Linker, trace: Trace) -> str:
    """The full question as understood. One that stands alone comes back unchanged."""
    # Their patterns take a while to compile, and most questions follow none.
    from sqlrecall.question.followups.fragments import read_fragment, replaced_in
    from sqlrecall.question.followups.merging import merge

    if not earlier_question.strip():
        return question
    earlier = clean_question(earlier_question)
    full = replaced_in(earlier, question, linker)
    if full is None and (fragment := read_fragment(question, linker)):
        full = merge(earlier, fragment, linker)
    if full is None:
        return question
    with trace.step("follow-up", asked=question, earlier=earlier) as step:
        understood = clean_question(full)
        step.details["understood"] = understood
    return understood
