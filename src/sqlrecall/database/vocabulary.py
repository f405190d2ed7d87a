"""The lists of words in words/: harmless functions and syntax."""

from functools import cache
from pathlib import Path

from sqlrecall.sql.dialects import read_word_list
from sqlrecall.sql.parsing import dialect_named

_WORDS = Path(__file__).parent / "words"


@cache
def read_words(name: str) -> frozenset[str]:
    return read_word_list(_WORDS / f"{name}.txt")


@cache
def listed_functions(dialect: str) -> frozenset[str]:
    if (_WORDS / f"{dialect}.txt").is_file():
        return read_words("common") | read_words(dialect)
    # Other engines are opened only with a read-only account.
    return read_words("common") | {
        name.lower() for name in dialect_named(dialect).parser().FUNCTIONS
    }
