"""Questions and skeletons as sets of small features, which is how they are compared."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from sqlrecall.question.hints import GIST, NAME
from sqlrecall.question.vocabulary import PLACEHOLDERS, STOP_WORDS
from sqlrecall.question.words import has_chinese, respelt, stem, unit_stems, units

_TOKEN = re.compile("|".join(PLACEHOLDERS) + r"|[a-zA-Z]+|\d+|[^\W\d_]|[,，、.。?？]")
_CLAUSES = frozenset({"SELECT", "FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT"})
_SET_OPERATIONS = frozenset({"UNION", "INTERSECT", "EXCEPT"})


def _runs(prefix: str, tokens: Sequence[str], longest: int) -> list[str]:
    """Every run of up to `longest` tokens."""
    runs = level = [f"{prefix} {token}" for token in tokens]
    for size in range(1, longest):
        level = [f"{run} {token}" for run, token in zip(level, tokens[size:], strict=False)]
        runs = runs + level
    return runs


def _tokens(text: str) -> list[str]:
    return [t if t in PLACEHOLDERS else stem(respelt(t)) for t in _TOKEN.findall(text)]


def skeleton_features(question_skeleton: str) -> list[str]:
    return _runs("s", ["^", *_tokens(question_skeleton)], 3)


def hint_features(hints: Sequence[str]) -> list[str]:
    features = [hint for hint in hints if not hint.startswith((GIST, NAME))]
    for hint in hints:
        if hint.startswith(GIST):
            features += _runs("g", ["^", *hint.removeprefix(GIST).split(), "$"], 3)
    return features


def name_features(hints: Sequence[str]) -> list[str]:
    return [hint for hint in hints if hint.startswith(NAME)]


def question_features(question: str) -> list[str]:
    return _runs("q", [stem(respelt(unit.text)) for unit in units(question)], 2)


def keyword_features(keywords: Iterable[str]) -> list[str]:
    return [feature for keyword in keywords for feature in _keyword_features(keyword)]


@lru_cache(maxsize=65_536)
def _keyword_features(keyword: str) -> list[str]:
    """A keyword's words, and runs of their letters so that a typo still matches."""
    stems = unit_stems(keyword)
    if has_chinese(keyword):
        return _runs("k", stems, 2)
    words = [f"<{word}>" for word in stems if word not in STOP_WORDS]
    return words + [w[i : i + 4] for w in words if w[1].isalpha() for i in range(len(w) - 3)]


def sql_tokens(skeleton: str) -> list[str]:
    """The tokens of a skeleton or template, which we wrote ourselves and which has no strings."""
    return skeleton.replace("(", " ( ").replace(")", " ) ").replace(",", " , ").split()


def sql_parts(skeleton: str) -> tuple[str, ...]:
    """A skeleton's or template's clauses and their pieces, which rare ones share with others."""
    tokens = sql_tokens(skeleton)
    parts = []
    for place, clause in _clauses(tokens):
        parts.append(f"{place}: {' '.join(clause)}")
        parts += _runs(place + clause[0], clause[1:], 2)
        parts.append(f"{place}{clause[0]} width {clause.count(',')}")
    parts += [f"{token}*{n}" for token, count in Counter(tokens).items() for n in range(count)]
    return tuple(dict.fromkeys(parts))


def _clauses(tokens: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each clause, with where it is: in the main query, a later branch or a subquery."""
    clauses: list[tuple[str, list[str]]] = [("", ["^"])]
    current, enclosing = clauses[0], clauses[:0]
    for token in tokens:
        if token == ")" and enclosing:
            current = enclosing.pop()
        if token in _SET_OPERATIONS or token in _CLAUSES:
            place = "branch " if token in _SET_OPERATIONS else current[0]
            if token == "SELECT" and enclosing and enclosing[-1] is current:
                place = "inner "
            clauses.append(current := (place, []))
        current[1].append(token)
        if token == "(":
            enclosing.append(current)
    return clauses
