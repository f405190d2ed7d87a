"""Allows only functions that are known to be harmless, or that the user allows."""

from sqlglot.tokens import TokenType

from sqlrecall.database.guard.lexing import QUOTED
from sqlrecall.database.guard.structure import Nodes
from sqlrecall.database.visibility import Visible
from sqlrecall.database.vocabulary import read_words
from sqlrecall.errors import RefusedError
from sqlrecall.sql.parsing import Parsed


def check_functions(parsed: Parsed, nodes: Nodes, visible: Visible) -> frozenset[str]:
    """Check every word before a bracket, and give back all the query's words.

    This reads tokens, because the tree holds many functions under another engine's name.
    """
    tokens, syntax, words = parsed.tokens, read_words("syntax"), set()
    for index, token in enumerate(tokens):
        kind, word = token.token_type, token.text.lower()
        if kind is not TokenType.IDENTIFIER and (kind in QUOTED or not _is_word(word)):
            continue
        words.add(word)
        if kind is TokenType.TABLE:
            # The parser takes the table in some forms of `TABLE name` for a column or alias.
            raise RefusedError("Write SELECT * FROM in place of TABLE, or quote it as a name.")
        is_call = index + 1 < len(tokens) and tokens[index + 1].token_type is TokenType.L_PAREN
        if not is_call or token.start in nodes.aliases_at or word in visible.allowed_functions:
            continue
        if index > 1 and tokens[index - 1].token_type is TokenType.DOT:
            owner = tokens[index - 2].text.lower()
            # In DuckDB, name.lower() is another way to write lower(name).
            is_builtin = visible.catalog.dialect == "duckdb" or owner == "pg_catalog"
            if not (is_builtin and word in visible.functions):
                _require(f"{owner}.{word}", visible)
        elif kind is TokenType.IDENTIFIER or word.split()[-1] not in syntax:
            _require(word, visible)
    return frozenset(words)


def _is_word(text: str) -> bool:
    return text[0].isalpha() or text[0] == "_" or not text.isascii()


def _require(name: str, visible: Visible) -> None:
    if name not in visible.functions:
        raise unknown_function(name)


def unknown_function(name: str) -> RefusedError:
    return RefusedError(
        f"no such function, or not one that is known to be harmless: {name}. "
        "If it is, list it in the setting allow_functions."
    )
