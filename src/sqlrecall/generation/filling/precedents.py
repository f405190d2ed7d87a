"""A close example with this question's values put in, as a rival to a doubtful query.

This is not reuse: the model has had its turn, and the result must win on its merits.
"""

from sqlglot import exp

from sqlrecall.generation.judging.reading import Doubt
from sqlrecall.generation.judging.wishes import (
    cues_of,
    is_constant,
    negations,
    share_a_column,
    unplaced_stems,
)
from sqlrecall.generation.prompting.shots import Shot
from sqlrecall.generation.queries.context import Context
from sqlrecall.question.relative_time import RELATIVE_PERIOD
from sqlrecall.question.vocabulary import CUES
from sqlrecall.question.words import tokenize
from sqlrecall.types import Link, Linked

_OPERATIONS = {"avg", "sum", "most", "least", "more", "less", "asc", "desc", "or"}
_SAME = {"max": "most", "min": "least"}


def adapt(shot: Shot, context: Context) -> tuple[exp.Query, list[Doubt]] | None:
    """None unless both questions ask for the same operations on as many stored values."""
    asked, known = context.linked, context.linker.link(shot.example.question)
    old, new = _values(known, context), _values(asked, context)
    alike = len(old) == len(new) and all(map(share_a_column, old, new))
    is_relative = RELATIVE_PERIOD.search(asked.question)
    if not alike or is_relative or _operations(asked) != _operations(known):
        return None
    swaps = {
        target.value: after.targets[0].value
        for before, after in zip(old, new, strict=True)
        for target in before.targets
    }
    tree = context.database.parse(shot.sql).copy()
    for literal in list(tree.find_all(exp.Literal)):
        if literal.is_string and literal.name in swaps:
            literal.replace(exp.Literal.string(swaps[literal.name]))
    # What only one of them says may be a condition that only one of them has.
    return tree, [
        Doubt(kind, about, penalty)
        for kind, said, penalty in (("other word", _words, 0.5), ("other name", _names, 1.2))
        for about in sorted(said(asked) ^ said(known))
    ]


def _words(linked: Linked) -> set[str]:
    counts = {"count"} & cues_of(linked).keys()
    return unplaced_stems(linked) | counts


def _names(linked: Linked) -> set[str]:
    targets = (link.targets[0] for link in linked.links if link.kind in ("table", "column"))
    return {target.column or target.table for target in targets}


def _values(linked: Linked, context: Context) -> list[Link]:
    stored = context.database.values()
    return [link for link in linked.links if link.kind == "value" and not is_constant(link, stored)]


def _operations(linked: Linked) -> tuple[list[str], int]:
    cues = [CUES.get(word.text.lower(), "") for word in tokenize(linked.question)]
    kept = [cue for cue in (_SAME.get(cue, cue) for cue in cues) if cue in _OPERATIONS]
    return sorted(kept), negations(linked.question)
