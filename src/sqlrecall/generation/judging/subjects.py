"""Whose rows a question asks about, and which columns say what such a row is called."""

import re

from sqlrecall.generation.queries.context import Context
from sqlrecall.question.words import name_words, stem
from sqlrecall.sql.catalog import Column, Table

ASKS_WHO = re.compile(r"^who\b|谁", re.IGNORECASE)
_WHICH = re.compile(r"(?:which|what|who (?:is|are)|list|show)(?: (?:the|all|our|\w+est))* ", re.I)
_FURTHER_SENTENCE = re.compile(r"[?.,] +\w")
_FLAG = re.compile(r"(?:[Ii]s|[Hh]as)[_A-Z]|是否")
_LABEL_WORDS = set(map(stem, ("name", "title", "名称", "姓名", "名字", "标题")))


def own_words(table: Table, column: str) -> set[str]:
    return set(name_words(column)) - set(name_words(table.bare_name))


def is_label(table: Table, column: str) -> bool:
    """Whether the column holds what the table's rows are called."""
    words = own_words(table, column)
    if stem("title") in words and _holds_people(table):
        return False  # it is a job's
    return not words or bool(words & _LABEL_WORDS)


def is_own_name(table: Table, column: str) -> bool:
    """Of a label: the row's own, and not, say, its manager's."""
    return own_words(table, column) <= {*_LABEL_WORDS, "first", "last"}


def is_flag(column: Column) -> bool:
    return column.kind == "boolean" or _FLAG.match(column.name) is not None


def people_asked_for(context: Context) -> list[str]:
    """The tables that a question's "who" may stand for."""
    tables = context.linked.tables if ASKS_WHO.search(context.linked.question) else ()
    return [name for name in tables if _holds_people(context.table_named(name))]


def rows_asked_for(context: Context) -> list[str]:
    """The tables whose rows a question of one sentence asks to have named."""
    question = context.linked.question
    if _FURTHER_SENTENCE.search(question):
        return []
    first = next((link for link in context.linked.links if link.kind != "value"), None)
    if first and first.kind == "table" and _WHICH.fullmatch(question[: first.start]):
        return [first.targets[0].table]
    return people_asked_for(context)


def _holds_people(table: Table) -> bool:
    return any({"last", "name"} <= set(name_words(column.name)) for column in table.columns)
