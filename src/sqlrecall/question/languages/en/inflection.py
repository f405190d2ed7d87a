"""English nouns in the singular and the plural. Unlike a stem, each form is still a word."""

import re
from functools import lru_cache

IRREGULAR_PLURALS = {
    **{"people": "person", "children": "child", "men": "man", "women": "woman"},
    **{"teeth": "tooth", "feet": "foot", "criteria": "criterion", "diagnoses": "diagnosis"},
    **{"analyses": "analysis", "indices": "index", "buses": "bus", "movies": "movie"},
    "statuses": "status",
}
_PLURAL_OF = {one: many for many, one in IRREGULAR_PLURALS.items()}
_UNCHANGING = {
    *("news", "goods", "customs", "savings", "means", "series", "species", "premises"),
    *("data", "staff", "info", "information", "aircraft", "equipment"),
}


@lru_cache(maxsize=65_536)
def singular(word: str) -> str:
    if word in IRREGULAR_PLURALS:
        return IRREGULAR_PLURALS[word]
    if len(word) < 4 or not word.isalpha() or word in _UNCHANGING:
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s")


def possible_singulars(word: str) -> tuple[str, ...]:
    """For a look-up that can tell which one exists: "cookies" gives cookie and cooky."""
    if len(word) < 4 or not word.endswith("s"):
        return ()
    if word.endswith("ies"):
        return word[:-1], word[:-3] + "y"
    return (word[:-1], word[:-2]) if word.endswith(("ses", "xes", "hes", "oes")) else (word[:-1],)


def plural(word: str) -> str:
    if word in _PLURAL_OF:
        return _PLURAL_OF[word]
    if word.endswith(("ss", "us", "ch", "sh", "x")):
        return word + "es"
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    is_countable = word not in _UNCHANGING and not word.endswith("ed")
    return word + "s" if is_countable and re.search("[a-rt-z]$", word) else word
