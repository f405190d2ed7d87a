"""First questions for someone who has not asked yet."""

from typing import Literal

from sqlrecall.assistant import Assistant
from sqlrecall.question.words import has_chinese

Language = Literal["en", "zh"]
COUNT = 4
MAX_LENGTH = 100
COUNTING = {"en": "How many rows are in {}?", "zh": "{} 表有多少行？"}


def suggest_questions(assistant: Assistant, language: Language) -> list[str]:
    """Examples of different shapes, confirmed ones first; with none, questions on the schema."""
    usable = [e for e in assistant.examples if e.source != "proposed" and not e.flag]
    usable.sort(
        key=lambda e: (has_chinese(e.question) != (language == "zh"), e.source != "confirmed")
    )
    by_shape: dict[str, str] = {}
    for example in usable:
        shape = example.outline.sql_skeleton
        fits = shape not in by_shape and len(example.question) <= MAX_LENGTH
        if fits and assistant.may_show(example):
            by_shape[shape] = example.question
            if len(by_shape) == COUNT:
                break
    tables = assistant.database.catalog.tables[:COUNT]
    return list(by_shape.values()) or [COUNTING[language].format(t.bare_name) for t in tables]
