"""Lets the parser past those parts of an engine's grammar that sqlglot does not know.

The engine gets the query's own tokens, so the parser needs only something of the same shape. A
stand-in takes the place of a listed phrase, an operator, or the arguments of a call, and never of
a subquery. The guard reads the tokens that were skipped for itself.

A dialect's traits give its phrases as patterns, in which the part in brackets gives way to the
stand-in, `a|b` is either word, `_` a name and `#` a literal.
"""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.parser import Parser
from sqlglot.tokens import Token, TokenType

from sqlrecall.sql.traits import Traits

_CLASSES = {
    "_": (TokenType.VAR, TokenType.IDENTIFIER),
    "#": (TokenType.NUMBER, TokenType.STRING),
}
_CALLABLE = {TokenType.VAR, TokenType.CUBE, TokenType.DELETE, *Parser.FUNC_TOKENS}
_OPERATOR_MARKS = frozenset("+-*/<>=~!@#%^&|?")
_REACH = 200  # how many tokens before the parser's complaint a phrase may start


class Skipped(NamedTuple):
    tokens: list[Token]
    call: Token | None = None  # the word before the brackets, if they were all that those held


def with_stand_ins(
    tokens: list[Token], fault: int, traits: Traits, dialect: Dialect
) -> Iterator[tuple[list[Token], Skipped]]:
    """The tokens with one part replaced, for each part near the token at `fault`."""

    def replaced(first: int, stop: int, text: str) -> list[Token]:
        old = tokens[first]
        new = [
            Token(token.token_type, token.text, old.line, old.col, old.start, old.end)
            for token in dialect.tokenize(text)
        ]
        return [*tokens[:first], *new, *tokens[stop:]]

    if not traits.unparsed_phrases:
        return
    nearby = range(min(fault + 1, len(tokens) - 1), max(fault - _REACH, -1), -1)
    for start in nearby:
        for first, stop, text in _phrases_at(tokens, start, traits):
            yield replaced(first, stop, text), Skipped(tokens[first:stop])
    for start in nearby:
        if (end := _end_of_call(tokens, start)) and end >= fault:
            skipped = Skipped(tokens[start + 2 : end], tokens[start])
            yield replaced(start + 2, end, "1"), skipped
            yield replaced(start, end, "unparsed(1"), skipped


def _end_of_call(tokens: list[Token], start: int) -> int | None:
    """Where the brackets close after the word at `start`, unless they hold a query."""
    is_word = tokens[start].token_type in _CALLABLE
    depth = 0
    for place in range(start + 1, min(start + 2 * _REACH, len(tokens))) if is_word else ():
        kind = tokens[place].token_type
        depth += (kind is TokenType.L_PAREN) - (kind is TokenType.R_PAREN)
        if kind in (TokenType.SELECT, TokenType.TABLE, TokenType.VALUES):
            return None
        if depth <= 0:
            return place if place > start + 2 else None
    return None


def forbid_writing(tree: exp.Expr) -> None:
    """A tree with a stand-in would be written as another query, so it is written as none."""
    for select in list(tree.find_all(exp.Select)):
        select.set("operation_modifiers", [exp.var(") this query cannot be rewritten (")])


def _phrases_at(tokens: list[Token], start: int, traits: Traits) -> Iterator[tuple[int, int, str]]:
    for pattern, stand_in in traits.unparsed_phrases:
        before, phrase, after = (part.split() for part in pattern.replace("]", "[").split("["))
        words = [*before, *phrase, *after]
        found = tokens[start : start + len(words)]
        if len(found) == len(words) and all(map(_fits, found, words)):
            yield start + len(before), start + len(before) + len(phrase), stand_in
    if traits.free_operators and not _continues_operator(tokens, start):
        stop = start + 1
        while _continues_operator(tokens, stop):
            stop += 1
        is_unusual = tokens[stop - 1].end > tokens[start].start or tokens[start].text in "#@"
        if is_unusual and _is_operator(tokens[start]):
            yield start, stop, "-"  # which can stand before an operand or between two


def _fits(token: Token, word: str) -> bool:
    if word in _CLASSES:
        return token.token_type in _CLASSES[word]
    return _is_bare(token) and token.text.upper() in word.split("|")


def _is_bare(token: Token) -> bool:
    return token.end - token.start + 1 == len(token.text)


def _is_operator(token: Token) -> bool:
    return _is_bare(token) and _OPERATOR_MARKS.issuperset(token.text)


def _continues_operator(tokens: list[Token], place: int) -> bool:
    if not 0 < place < len(tokens):
        return False
    first, second = tokens[place - 1 : place + 1]
    return first.end + 1 == second.start and _is_operator(first) and _is_operator(second)
