"""Conditions that a question implies without spelling a stored value: "women", "active"."""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.judging.wishes import negations, unplaced_words
from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import origin
from sqlrecall.question.words import tokenize
from sqlrecall.types import Link, Target

_TRUE = {"t", "true", "y", "yes", "是"}
_FALSE = {"f", "false", "n", "no", "否"}


def may_be_meant(test: exp.Expr | None, context: Context) -> bool:
    """Whether the test may say a word that we could not place, as sex = 'F' says "female"."""
    if not isinstance(test, exp.EQ | exp.NEQ) or not test.expression.is_string:
        return False
    text = test.expression.name.casefold()
    unplaced = [word for words in unplaced_words(context.linked) for word in tokenize(words)]
    if {word.stem for word in tokenize(text)} & {word.stem for word in unplaced}:
        return True
    place = origin(test.this, context.catalog)
    stored = context.database.values().get(place, ()) if place else ()
    return (
        len(text) <= 3 and len(stored) <= 12 and test.expression.name in stored and bool(unplaced)
    )


def implied_values(context: Context, written: list[exp.Query]) -> Iterator[Link]:
    """Links for the model's tests that may be meant, and for yes-or-no columns that are named."""
    stated = {target.value for link in context.linked.links for target in link.targets}
    end = len(context.linked.question)
    for test in (test for tree in written for test in tree.find_all(exp.EQ)):
        text = test.expression.name
        place = origin(test.this, context.catalog)
        if place and text not in stated and may_be_meant(test, context):
            stated.add(text)
            yield Link("value", text, end, end, (Target(*place, text),))
    for link in context.linked.links if not negations(context.linked.question) else ():
        for target in link.targets[:1] if link.kind == "column" else ():
            stored = context.database.values().get(target.place, ())
            yes = [value for value in stored[:3] if value.casefold() in _TRUE]
            no = [value for value in stored[:3] if value.casefold() in _FALSE]
            if len(stored) == 2 and yes and no and not stated & set(stored):
                yield Link(
                    "value", yes[0], end, end, (Target(target.table, target.column, yes[0]),)
                )
