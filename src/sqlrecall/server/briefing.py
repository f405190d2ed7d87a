"""What an agent needs in order to write SQL itself."""

from collections.abc import Sequence
from typing import Any

from sqlrecall.database.notices import Notice
from sqlrecall.errors import InputError
from sqlrecall.question.question import Question
from sqlrecall.recall.knowledge import Knowledge
from sqlrecall.sql.catalog import Catalog, Table

MAX_COLUMNS_UNASKED = 500


def describe(knowledge: Knowledge, names: list[str], notices: Sequence[Notice]) -> dict[str, Any]:
    """Structure, and what was left out of data files. Only a notice can quote a stored value."""
    catalog = knowledge.catalog()
    tables = [_find(catalog, name) for name in dict.fromkeys(names)] or catalog.tables
    shown = {table.name for table in tables}
    told = _filled(notices=[n.text for n in notices if n.table is None or n.table in shown])
    if not names and sum(len(table.columns) for table in tables) > MAX_COLUMNS_UNASKED:
        return {
            "dialect": catalog.dialect,
            "table_names": [table.name for table in tables],
            "note": "Too many columns to describe at once. Call again with the tables you need.",
            **told,
        }
    return {
        "dialect": catalog.dialect,
        "tables": [_outline(table) for table in tables],
        "joins": [key for key in knowledge.graph().keys if shown & {key.table, key.target}],
        **told,
    }


def notes_on(question: Question, knowledge: Knowledge) -> dict[str, Any]:
    """The tables and stored values that a question names, and the notes that bear on it."""
    return {
        "tables": question.tables,
        "values": [
            {"words": link.text, "stored_as": link.targets}
            for link in question.links
            if link.kind == "value"
        ],
        "notes": [
            {"kind": note.kind, "subject": note.subject, "text": note.text}
            for note in knowledge.notes_for(question)
        ],
    }


def _find(catalog: Catalog, name: str) -> Table:
    schema, _, bare_name = name.rpartition(".")
    if table := catalog.table(name) or catalog.table(bare_name, schema):
        return table
    raise InputError(f"There is no table '{name}'. Call describe_tables with no names for a list.")


def _outline(table: Table) -> dict[str, Any]:
    columns = [
        _filled(name=column.name, type=column.type, description=column.comment)
        for column in table.columns
    ]
    return _filled(
        name=table.name,
        description=table.comment,
        is_view=table.is_view,
        primary_key=table.primary_key,
        columns=columns,
    )


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
