"""Checks the tokens for which the tree holds only a stand-in, and in doubt refuses them."""

from itertools import pairwise

from sqlglot.tokens import TokenType

from sqlrecall.database.engines.base import Schema
from sqlrecall.errors import QueryError
from sqlrecall.sql.parsing import Parsed, dialect_named

# Brackets after any other keyword might hold tables.
_TAKE_VALUES = frozenset({"bernoulli", "system", "cube", "rollup", "filter", "against", "row"})
# What the other checks would need to see in the tree.
_NEED_PARSING = frozenset(
    {"repeat", "lpad", "rpad", "space", "generate_series", "operator", "next", "previous"}
)


def check_skipped(parsed: Parsed, schema: Schema) -> None:
    traits = schema.traits
    keywords = dialect_named(schema.catalog.dialect).tokenizer_class.KEYWORDS
    for tokens, call in parsed.skipped:
        words = [token for token in tokens if token.token_type is not TokenType.STRING]
        names = {token.text.casefold() for token in words}
        is_safe = traits.free_operators or not any(name.startswith(("@", "?")) for name in names)
        if call:
            names.add(name := call.text.casefold())
            is_safe &= name in schema.harmless_functions or name in _TAKE_VALUES
        for token, after in pairwise([*words, None]) if traits.tables_are_types else ():
            if token and not (after and after.token_type is TokenType.DOT):  # it may be a type
                is_safe &= keywords.get(token.text.upper()) is not TokenType.OBJECT_IDENTIFIER
                is_safe &= not schema.is_row_type(token.text)
        if not is_safe or names & _NEED_PARSING:
            near = (call or tokens[0]).text[:60]
            raise QueryError(f"The SQL does not parse: there is a syntax error near {near!r}.")
