"""Examples in JSON and YAML, wherever in the document they stand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlrecall.curation.formats.columns import SQL_NAMES, VANNA_TYPE, NoSqlColumnError, plain_name
from sqlrecall.curation.formats.contents import Contents, Hints, check_count
from sqlrecall.curation.formats.records import Record, as_original, read_records
from sqlrecall.curation.formats.snowflake import verified_queries
from sqlrecall.curation.formats.statements import looks_like_query
from sqlrecall.errors import LimitError

MAX_LAYOUTS = 1000
_RECORD_KEYS = SQL_NAMES | {VANNA_TYPE}
_WRAPPERS = 3  # how deep in other mappings a list of examples is looked for


class Located(list[Any]):
    """A list that knows on which line each of its items starts."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[int] = []

    def add(self, item: Any, line: int) -> None:
        self.append(item)
        self.lines.append(line)


def read_documents(documents: Located, hints: Hints, contents: Contents) -> None:
    """Each document is one record, or holds many."""
    layouts: dict[frozenset[str], list[Record]] = defaultdict(list)
    count = 0
    for line, document in zip(documents.lines, documents, strict=True):
        for place, item in list(_items(document)) or [(f"line {line}", document)]:
            check_count(count := count + 1)
            if isinstance(item, str) and looks_like_query(item):
                item = {"sql": item}
            if isinstance(item, dict):
                fields = _flattened(item)
                layouts[frozenset(fields)].append(Record(place, fields))
            elif item not in (None, []):
                problem = "It is not a record with a question and SQL."
                contents.add_unreadable(place, problem, as_original(item))
    if len(layouts) > MAX_LAYOUTS:
        raise LimitError(f"Its records have more than {MAX_LAYOUTS:,} different sets of keys.")

    failures = []
    for records in layouts.values():
        try:
            read_records(list(records[0].fields), records, hints, contents)
        except NoSqlColumnError as error:
            failures.append(error)
            for record in records:
                contents.add_unreadable(record.place, "It has no SQL.", as_original(record.fields))
    if failures and len(failures) == len(layouts):
        raise failures[0]
    contents.put_in_order()


def _items(document: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(document, list):
        if depth == 0 or any(map(_is_record, document[:100])):
            yield from zip(_places(document), document, strict=True)
    elif not isinstance(document, dict) or depth > _WRAPPERS:
        return
    elif isinstance(queries := document.get("verified_queries"), list):
        yield from zip(_places(queries), verified_queries(document), strict=True)
    elif rows := _data_frame(document):
        yield from zip(_places(rows), rows, strict=True)
    elif not _is_record(document):
        for key, value in document.items():
            if _is_record(value):
                yield f"entry '{key}'", value
            else:
                yield from _items(value, depth + 1)


def _places(items: Sequence[Any]) -> Iterator[str]:
    if isinstance(items, Located):
        return (f"line {line}" for line in items.lines)
    return (f"entry {number}" for number in range(1, len(items) + 1))


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """LangSmith keeps the question under `inputs` and the SQL under `outputs`."""
    match record:
        case {"inputs": dict(inputs), "outputs": dict(outputs)}:
            return inputs | outputs
    return record


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and any(
        isinstance(field, str) and (plain_name(key) in _RECORD_KEYS or looks_like_query(field))
        for key, field in _flattened(value).items()
    )


def _data_frame(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a frame as pandas writes it: split, or else column by column."""
    match document:
        case {"columns": list(names), "data": list(data)} if all(type(row) is list for row in data):
            return [dict(zip(map(str, names), row, strict=False)) for row in data]
    if _RECORD_KEYS.isdisjoint(map(plain_name, document)):
        return []
    rows: dict[Any, dict[str, Any]] = defaultdict(dict)
    for name, column in document.items():
        cells = dict(enumerate(column)) if isinstance(column, list) else column
        if not isinstance(cells, dict) or any(isinstance(c, list | dict) for c in cells.values()):
            return []
        for index, cell in cells.items():
            rows[index][name] = cell
    return list(rows.values())
