"""Reads the parts that we need out of the CREATE statements that an engine keeps."""

from collections.abc import Iterator
from itertools import pairwise

from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token, TokenType

from sqlrecall.sql.parsing import dialect_named


def view_query(create_view: str, dialect: str) -> str:
    """The query of a CREATE VIEW, or "" if it cannot be found."""
    for depth, token in _with_depths(create_view, dialect):
        if depth == 0 and token.token_type is TokenType.ALIAS:
            return create_view[token.end + 1 :]
    return ""


def column_formulas(create_table: str, dialect: str) -> dict[str, str]:
    """The expression of each computed column in a CREATE TABLE, by its folded name."""
    formulas, name, start = {}, "", None
    for (depth, token), (next_depth, following) in pairwise(_with_depths(create_table, dialect)):
        if start is not None and next_depth <= 1:
            formulas[name], start = create_table[start : following.start], None
        if depth == 1 and token.token_type in (TokenType.L_PAREN, TokenType.COMMA):
            name = following.text.casefold()
        elif depth == 1 and token.token_type is TokenType.ALIAS:
            start = following.end + 1
    return formulas


def _with_depths(sql: str, dialect: str) -> Iterator[tuple[int, Token]]:
    """Each token, with the number of brackets that are open after it."""
    try:
        tokens = dialect_named(dialect).tokenize(sql)
    except SqlglotError:
        return
    depth = 0
    for token in tokens:
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
        yield depth, token
