"""Query logs: PostgreSQL's, MySQL's general and slow logs, and applications' with timestamps."""

import io
import re
from collections.abc import Iterator
from itertools import chain, pairwise

from sqlrecall.curation.formats.contents import NOT_QUERIES, REPEATS, Contents
from sqlrecall.curation.formats.statements import looks_like_query, tokens_of
from sqlrecall.sql.parsing import MAX_SQL_CHARACTERS
from sqlrecall.types import Example

# These read what a logger writes round a statement, never the statement.
_STAMP = r"\[?\d{4}[-/]\d\d[-/]\d\d[T ]|\[?\d{6} +\d?\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:\d\d"
_STARTS_ENTRY = re.compile(
    rf"{_STAMP}|# (?:Time|User@Host|Query_time):|\t+ *\d+ [A-Z][\w ]*\t"
    r"|(?:\S.{0,200}?)?\b(?:LOG|ERROR|DETAIL|STATEMENT|HINT|FATAL|WARNING|CONTEXT):  "
)
_BEFORE_STATEMENT = re.compile(
    r"\bLOG: +(?:duration: [\d.]+ ms +)?(?:statement|execute [^:]*): "  # PostgreSQL
    r"|\d+ +(?:Query|Execute)\t"  # MySQL's general log
    r"|\nSET timestamp=[\d.]+;\n"  # MySQL's slow log
)
_FIRST_WORD = re.compile(r"\b(?:SELECT|WITH|INSERT|UPDATE|DELETE|CREATE|select|insert|create)\b")
_DID_NOT_RUN = re.compile(r"\b(?:ERROR|STATEMENT|DETAIL|CONTEXT|HINT)\b| (?:parse|bind|Prepare)\s")
_BEFORE_VALUES = re.compile(r"(?i)\bDETAIL: +parameters: ")
_HEAD = 300  # characters in which an entry's prefix must end


def is_server_log(text: str) -> bool:
    start = text[:20_000].replace("\r\n", "\n")
    return bool(_BEFORE_STATEMENT.search(start) or re.match(_STAMP, start))


def read_log(text: str, contents: Contents) -> None:
    """Each query once. A comment in a log is a program's, so it is not taken for a question."""
    seen = set()
    for (line, entry), (_, following) in pairwise(chain(_entries(text), [(0, "")])):
        if (start := _statement_start(entry)) is None:
            continue
        line += entry.count("\n", 0, start)
        sql = entry[start:].strip().removesuffix(";").replace("\n\t", "\n")
        if not looks_like_query(sql):
            contents.skipped[NOT_QUERIES] += 1
            continue
        filled = _with_values(sql, following)
        if (filled or sql) in seen:
            contents.skipped[REPEATS] += 1
        elif filled:
            contents.add(f"line {line}", Example("", filled, dialect=""))
        else:
            problem = "It has parameters such as $1, and the log does not give their values."
            contents.add_unreadable(f"line {line}", problem, sql)
        seen.add(filled or sql)


def _with_values(sql: str, following: str) -> str | None:
    """A prepared statement with the values that PostgreSQL logs next; None without them."""
    if "$1" not in sql or len(sql) + len(following) > MAX_SQL_CHARACTERS:
        return sql
    marker = _BEFORE_VALUES.search(following[:_HEAD])
    listed = following[marker.end() :].replace("\n\t", "\n") if marker else ""
    # They read $1 = 'a', $2 = NULL. To Trino's tokenizer, unlike PostgreSQL's, $1 is one word.
    tokens = tokens_of(listed, "trino")
    pairs = zip(tokens[::4], tokens[2::4], strict=False)
    values = {name.text: listed[value.start : value.end + 1] for name, value in pairs}
    for token in reversed(tokens_of(sql, "trino")):
        word = sql[token.start : token.end + 1]
        if word.startswith("$") and word[1:].isdecimal():
            if word not in values:
                return None
            sql = sql[: token.start] + values[word] + sql[token.end + 1 :]
    return sql


def _entries(text: str) -> Iterator[tuple[int, str]]:
    """Each entry with its continuation lines, and the line that it starts on."""
    first = 1
    lines: list[str] = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if _STARTS_ENTRY.match(line[:_HEAD]):
            yield first, "".join(lines)
            first, lines = number, []
        lines.append(line)
    yield first, "".join(lines)


def _statement_start(entry: str) -> int | None:
    if marker := _BEFORE_STATEMENT.search(entry[: 2 * _HEAD]):
        return marker.end()
    word = _FIRST_WORD.search(entry[:_HEAD])
    return word.start() if word and not _DID_NOT_RUN.search(entry, 0, word.start()) else None
