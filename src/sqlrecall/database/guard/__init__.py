"""The first layer: lets through one query that names only known tables and harmless functions.

The second layer is each engine's own read-only mode and time limit.
"""

from dataclasses import dataclass

from sqlrecall.database.guard.functions import check_functions
from sqlrecall.database.guard.lexing import write_tokens
from sqlrecall.database.guard.masks import mask_tables
from sqlrecall.database.guard.sizes import check_sizes
from sqlrecall.database.guard.structure import check_structure
from sqlrecall.database.guard.tables import resolve_tables
from sqlrecall.database.visibility import Visible
from sqlrecall.errors import QueryError
from sqlrecall.sql.parsing import Parsed
from sqlrecall.sql.quoted_strings import resolve_quoted_strings


@dataclass(frozen=True)
class Guarded:
    sql: str  # the user's own tokens, without comments and with excluded columns out of reach
    words: frozenset[str]  # every name and keyword in it, in lower case
    width: int  # the most expressions in one SELECT list


def guard(parsed: Parsed, visible: Visible) -> Guarded:
    """The query as it may be sent to the engine, or an error that says why it may not."""
    nodes = check_structure(parsed, visible)
    words = check_functions(parsed, nodes, visible)
    check_sizes(nodes.sized)
    edits = mask_tables(parsed, resolve_tables(nodes.tables, visible), visible)
    sql = write_tokens(parsed, visible.catalog.dialect, edits)
    if visible.catalog.dialect == "sqlite":
        for misspelt in resolve_quoted_strings(parsed, visible.catalog):
            raise QueryError(f"no such column: {misspelt}")
    return Guarded(sql, words, nodes.width)
