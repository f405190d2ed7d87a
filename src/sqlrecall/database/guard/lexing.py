"""Writes a query out so that the engine can only split it into the tokens that we checked.

The text is the user's own, token for token: SQL written anew from a tree could mean something
else. Comments are dropped, since engines disagree on where they end and whether they run.
"""

from sqlglot.tokens import Token, TokenType

from sqlrecall.errors import RefusedError
from sqlrecall.sql.parsing import Parsed

Edits = dict[int, str]  # the text to write in place of the token that starts at each position

QUOTED = frozenset(
    {
        TokenType.IDENTIFIER,
        TokenType.STRING,
        TokenType.NATIONAL_STRING,
        TokenType.BYTE_STRING,
        TokenType.HEX_STRING,
        TokenType.BIT_STRING,
        TokenType.RAW_STRING,
        TokenType.HEREDOC_STRING,
        TokenType.UNICODE_STRING,
    }
)
_SPACES = " \t\r\n"
_NEVER_BARE = frozenset("'\"`\\;")
_QUOTES = {"sqlite": "'\"`[", "mysql": "'\"`", "postgres": "'\"", "duckdb": "'\"", "trino": "'\""}
_STRING_PREFIXES = ("", "n", "x", "b", "e", "u&")


def write_tokens(parsed: Parsed, dialect: str, edits: Edits) -> str:
    sql, position = parsed.sql, 0
    parts: list[str] = []
    previous: Token | None = None
    for token in parsed.tokens:
        gap, text = sql[position : token.start], sql[token.start : token.end + 1]
        if gap.strip(_SPACES):
            gap = _comment_as_space(gap, dialect)
        if token.token_type in QUOTED:
            _check_quoted(text, dialect)
        elif not (text.isidentifier() and text.isascii()):
            text = _check_bare(token, text, dialect)
        if previous and (not gap or token.token_type is TokenType.STRING):
            gap = _separate(sql, previous, token, dialect) or gap
        parts += gap, edits.get(token.start, text)
        previous, position = token, token.end + 1
    _comment_as_space(sql[position:], dialect)
    return "".join(parts).lstrip(_SPACES)


def _comment_as_space(gap: str, dialect: str) -> str:
    if dialect == "mysql" and any(mark in gap for mark in ("/*!", "/*M!", "/*+")):
        raise RefusedError("MySQL runs what is in a /*! or /*+ comment, so they are not allowed.")
    return "\n" if "\n" in gap else " "


def _check_quoted(text: str, dialect: str) -> None:
    """Check, by the engine's rules, that a string or quoted name ends at its last character."""
    if dialect not in _QUOTES or (text.isalnum() and text[0] == "0"):  # such as 0x1F
        return
    if text[0] == "$":
        mark = text[: text.find("$", 1) + 1]
        is_mark = mark == "$$" or (mark[1:-1].isidentifier() and mark.isascii())
        closed = is_mark and text.find(mark, len(mark)) == len(text) - len(mark)
    else:
        quote = text[-1]
        prefix, opener, body = text[:-1].partition("[" if quote == "]" else quote)
        prefix = prefix.lower()
        if prefix == "e" or (dialect == "mysql" and quote != "`"):
            body = body.replace("\\\\", "_").replace("\\" + quote, "_")
            body += quote if body.endswith("\\") else ""
        known = prefix in _STRING_PREFIXES and (quote == "'" or not prefix)
        doubled = "" if quote == "]" or prefix in ("x", "b") else quote * 2
        closed = known and opener in tuple(_QUOTES[dialect])
        closed = closed and quote not in body.replace(doubled, "")
    if not closed:
        raise _ambiguous(text)


def _check_bare(token: Token, text: str, dialect: str) -> str:
    """Check a number, an operator, a keyword of several words, or a name that is not ASCII."""
    if token.token_type is TokenType.NUMBER:
        return text
    if " " in token.text:
        is_plain = text.isascii() and text.upper().split() == token.text.split()
        return text if is_plain else token.text
    is_name = token.token_type is TokenType.VAR
    if (
        not _NEVER_BARE.isdisjoint(text)
        or (text[0] == "$" or text[0].isdigit())
        or (not is_name and not text.isascii())
        or (dialect == "mysql" and "#" in text)
        or (is_name and any(c.isascii() and not (c.isalnum() or c in "_$") for c in text))
    ):
        raise _ambiguous(text)
    return text


def _separate(sql: str, first: Token, second: Token, dialect: str) -> str:
    """A space where the engine would read two tokens as one."""
    joint = sql[first.end] + sql[second.start]
    is_word = second.token_type in QUOTED or joint[1].isalnum() or joint[1] == "_"
    if sql[first.start : first.start + 2].lower() == "e'" and second.token_type in QUOTED:
        # PostgreSQL carries the backslash escapes on into a string on the next line.
        raise _ambiguous(sql[first.start : second.end + 1])
    if first.end + 1 < second.start:
        return ""
    if first.token_type is TokenType.NUMBER and is_word and second.token_type not in QUOTED:
        raise _ambiguous(sql[first.start : second.end + 1])
    if joint in ("--", "/*"):
        return " "
    takes_prefixes = dialect in ("postgres", "duckdb", "trino")
    is_prefix = joint[0].isalnum() or joint[0] == "&"
    return " " if takes_prefixes and is_prefix and second.token_type in QUOTED else ""


def _ambiguous(text: str) -> RefusedError:
    return RefusedError(
        f"The engine might read {text[:60]!r} differently from the guard. "
        "Quote a name, or write a string, in the standard way."
    )
