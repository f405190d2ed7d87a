"""Tells SQL from other text, and where one statement ends. It goes by sqlglot's tokens."""

from collections.abc import Iterator
from contextlib import suppress

from sqlglot.errors import TokenError
from sqlglot.tokens import Token, TokenType

from sqlrecall.sql.parsing import MAX_SQL_CHARACTERS, dialect_named

_QUERY = {TokenType.SELECT, TokenType.WITH}
_CHANGE = {TokenType.INSERT, TokenType.UPDATE, TokenType.DELETE, TokenType.MERGE}
_DDL = {TokenType.CREATE, TokenType.ALTER, TokenType.DROP}
_SESSION = {TokenType.BEGIN, TokenType.COMMIT, TokenType.ROLLBACK, TokenType.USE}
STARTS = _QUERY | _CHANGE | _DDL | _SESSION
_BODIES = {TokenType.SELECT, TokenType.UPDATE, TokenType.DELETE, TokenType.VALUES} | _SESSION
# After one of these, a word that could start a statement continues the same one.
_GOES_ON = {
    *(TokenType.UNION, TokenType.EXCEPT, TokenType.INTERSECT, TokenType.ALL, TokenType.DISTINCT),
    *(TokenType.ALIAS, TokenType.FOR, TokenType.COMMA, TokenType.DOT, TokenType.SELECT),
}
_WINDOW = 2 * MAX_SQL_CHARACTERS  # tokens take much memory, so a long text is read in parts


def tokens_of(text: str, dialect: str = "sqlite") -> list[Token]:
    """The tokens up to the end, or up to a quote or comment that is never closed."""
    tokenizer = dialect_named(dialect).tokenizer()
    with suppress(TokenError):
        tokenizer.tokenize(text)
    return list(tokenizer.tokens)


def looks_like_query(text: str) -> bool:
    tokens = tokens_of(text[:500].lstrip().removeprefix("```sql"))
    kinds = [token.token_type for token in tokens if token.token_type is not TokenType.L_PAREN]
    if kinds[:1] == [TokenType.WITH]:
        return TokenType.SELECT in kinds
    return len(kinds) > 1 and kinds[0] is TokenType.SELECT


def looks_like_ddl(text: str) -> bool:
    kinds = [token.token_type for token in tokens_of(text[:500])[:6]]
    things = {TokenType.TABLE, TokenType.VIEW, TokenType.INDEX, TokenType.SCHEMA}
    return bool(kinds) and kinds[0] in _DDL and not things.isdisjoint(kinds)


def statement_spans(text: str, dialect: str) -> Iterator[tuple[int, int]]:
    """Where each statement starts and ends, whether or not semicolons part them."""
    offset = 0
    while offset < len(text):
        window = text[offset : offset + _WINDOW]
        spans = list(_spans(window, tokens_of(window, dialect)))
        is_last = offset + _WINDOW >= len(text)
        if not is_last and len(spans) > 1:
            spans.pop()  # it may go on past the window
        yield from ((offset + start, offset + end) for start, end in spans)
        offset += spans[-1][1] if spans and not is_last else _WINDOW


def _is_clause(tokens: list[Token]) -> bool:
    """USE INDEX, WITH ROLLUP, WITH TIES and the like, as opposed to a statement's start."""
    kind, *after = (token.token_type for token in tokens)
    if kind is TokenType.WITH:
        names_a_query = after[1:] in ([TokenType.ALIAS], [TokenType.L_PAREN])
        return not names_a_query and TokenType.RECURSIVE not in after
    return kind is TokenType.USE and TokenType.INDEX in after


def _spans(text: str, tokens: list[Token]) -> Iterator[tuple[int, int]]:
    first = last = None
    depth, has_body = 0, False
    for at, token in enumerate(tokens):
        kind = token.token_type
        if first and last:
            starts_another = (
                kind in STARTS
                and not _is_clause(tokens[at : at + 3])
                and depth <= 0
                and has_body
                and last.token_type not in _GOES_ON
                and "\n" in text[last.end : token.start]
            )
            if starts_another or kind is TokenType.SEMICOLON:
                yield first.start, last.end + 1
                first, depth, has_body = None, 0, False
        if kind is not TokenType.SEMICOLON:
            first, last = first or token, token
            depth += (kind is TokenType.L_PAREN) - (kind is TokenType.R_PAREN)
            # WITH, INSERT and CREATE may yet lead up to a SELECT, as may an opening bracket.
            has_body |= depth <= 0 and kind in _BODIES
    if first and last:
        # What follows the last token is a comment, or else text that could not be read.
        rest = text[last.end + 1 :].strip()
        whole = not rest or bool(tokens_of(f"{rest}\n1"))
        yield first.start, last.end + 1 if whole else len(text)
