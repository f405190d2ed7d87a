"""The lists of words in words/: harmless functions and syntax."""

from functools import cache
from pathlib import Path

from sqlrecall.sql.dialects import read_word_list
from sqlrecall.sql.parsing import dialect_named

SUPPORTED = ("sqlite", "postgres", "mysql", "duckdb", "trino")


@cache
def read_words(name: str) -> frozenset[str]:
    return read_word_list(Path(__file__).parent / "words" / f"{name}.txt")


@cache
def harmless_functions(dialect: str) -> frozenset[str]:
    if dialect in SUPPORTED:
        return read_words("common") | read_words(dialect)
    # Other engines are opened only with a read-only account.
    return read_words("common") | {
        name.lower() for name in dialect_named(dialect).parser().FUNCTIONS
    }
