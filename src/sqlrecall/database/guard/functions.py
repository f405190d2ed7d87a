"""Allows only functions that are known to be harmless, or that the user allows."""

from sqlglot.tokens import TokenType

from sqlrecall.database.engines.base import Schema
from sqlrecall.database.guard.lexing import QUOTED
from sqlrecall.database.guard.structure import Nodes
from sqlrecall.database.vocabulary import read_words
from sqlrecall.errors import RefusedError
from sqlrecall.sql.parsing import Parsed


def check_functions(
    parsed: Parsed, nodes: Nodes, schema: Schema, allowed: frozenset[str]
) -> frozenset[str]:
    """Check every word before a bracket, and give back all the query's words.

    This reads tokens, because the tree holds many functions under another engine's name.
    """
    tokens, syntax, words = parsed.tokens, read_words("syntax"), set()
    for index, token in enumerate(tokens):
        kind, word = token.token_type, token.text.lower()
        if kind is not TokenType.IDENTIFIER and (kind in QUOTED or not _is_word(word)):
            continue
        words.add(word)
        if kind is TokenType.TABLE and tokens[index - 1].token_type is not TokenType.ALIAS:
            # The parser takes the table in some forms of `TABLE name` for a column or alias.
            raise RefusedError("Write SELECT * FROM in place of TABLE, or quote it as a name.")
        is_call = index + 1 < len(tokens) and tokens[index + 1].token_type is TokenType.L_PAREN
        if not is_call or token.start in nodes.aliases_at or word in allowed:
            continue
        if index > 1 and tokens[index - 1].token_type is TokenType.DOT:
            owner = tokens[index - 2].text.lower()
            name = f"{owner}.{word}"
            is_builtin = schema.traits.method_calls or owner == schema.traits.system_schema
            if not (name in allowed or (word if is_builtin else name) in schema.harmless_functions):
                raise unknown_function(name)
            continue
        is_syntax = kind is not TokenType.IDENTIFIER and word.split()[-1] in syntax
        if not is_syntax and word not in schema.harmless_functions:
            raise unknown_function(word)
    return frozenset(words)


def _is_word(text: str) -> bool:
    return text[0].isalpha() or text[0] == "_" or not text.isascii()


def unknown_function(name: str) -> RefusedError:
    return RefusedError(
        f"no such function, or not one that is known to be harmless: {name}. "
        "If it is, list it in the setting allow_functions."
    )
