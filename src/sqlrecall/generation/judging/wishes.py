"""What a question's words ask of a query: its values, comparisons, negations and aggregates."""

import re
from collections.abc import Mapping, Sequence

from sqlglot import exp

from sqlrecall.question.phrases import NEGATION, comparison_at
from sqlrecall.question.quantities import find_quantities
from sqlrecall.question.relative_time import RELATIVE_PERIOD
from sqlrecall.question.vocabulary import CUES
from sqlrecall.question.words import name_words, stem, tokenize
from sqlrecall.types import Link, Linked, Place

_IDIOMS = re.compile(rf"\bat (?:least|most)\b|{RELATIVE_PERIOD.pattern}", re.I)
_BOUNDS: dict[str | None, type[exp.Expr]] = {">=": exp.GTE, "<=": exp.LTE, ">": exp.GT, "<": exp.LT}
_PLAIN_END = re.compile(r"(?P<high>priciest|costliest|最[贵重])|lightest|最(?:便宜|轻)", re.I)
COMPARISONS = (exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE)


def stated_values(linked: Linked) -> list[Link]:
    return [link for link in linked.links if link.kind not in ("table", "column")]


def is_constant(link: Link, stored: Mapping[Place, Sequence[str]]) -> bool:
    """Whether this is a value that every row has, and so needs no test."""
    return any(len(stored.get(t.place, ())) == 1 for t in link.targets[:1])


def unplaced_words(linked: Linked) -> set[str]:
    """The words about the topic that stand for nothing we know of in the database."""
    return set(linked.keywords) - {link.text for link in linked.links}


def unplaced_stems(linked: Linked) -> set[str]:
    return set(map(stem, unplaced_words(linked)))


def share_a_column(one: Link, other: Link) -> bool:
    places = {target.place for target in one.targets}
    return any(target.place in places for target in other.targets)


def number_of(link: Link) -> str:
    """The link's number in digits; its text, if it is no number."""
    numbers = [found.number for found in find_quantities(f"{link.text}个")]
    return link.text if len(numbers) != 1 or numbers[0] is None else f"{numbers[0]:f}"


def is_year(link: Link) -> bool:
    number = number_of(link)
    return len(number) == 4 and number.isdigit() and number[:2] in ("18", "19", "20", "21")


def computes(tree: exp.Expr) -> bool:
    """Whether a query works something out, beyond choosing, testing and aggregating columns."""
    calls = tree.find_all(exp.Func)
    return tree.find(exp.With, exp.Window, exp.Add, exp.Sub, exp.Mul, exp.Div) is not None or any(
        not isinstance(call, exp.AggFunc | exp.Connector | exp.Exists) for call in calls
    )


def negations(question: str) -> int:
    return len(NEGATION.findall(question))


def comparison_with(link: Link, linked: Linked) -> type[exp.Expr] | None:
    """How the question compares something with this number or date, if it says so plainly."""
    bound = _BOUNDS.get(comparison_at(linked.question, link.start, link.end))
    is_within = is_year(link) and linked.question[: link.start].endswith((" in ", " during "))
    return bound or (exp.EQ if is_within and sum(map(is_year, linked.links)) == 1 else None)


def cues_of(linked: Linked) -> dict[str, str]:
    """Each cue among the words that are no part of a name or a value, with its first word."""
    words = tokenize(_IDIOMS.sub(lambda idiom: " " * len(idiom[0]), linked.question))
    cues: dict[str, str] = {}
    for word in words:
        text = word.text.lower()
        if text in CUES and not any(k.start <= word.start < k.end for k in linked.links):
            cues.setdefault(CUES[text], text)
    return cues


def descends(linked: Linked, column: str) -> bool | None:
    """Whether the question wants this column sorted downwards, if it says."""
    cues = cues_of(linked)
    if "desc" in cues or "asc" in cues:
        return "desc" in cues
    if plain := _PLAIN_END.search(linked.question):
        return bool(plain["high"])
    ends = [cue for cue in cues if cue in ("most", "max", "least", "min")]
    if not ends or cues[ends[0]] in ("top", "best", "worst", "最"):
        return None  # the best rank is the lowest, and the best score the highest
    by_age = cues[ends[0]] in ("oldest", "youngest") and "age" not in name_words(column)
    return (ends[0] in ("most", "max")) != by_age
