"""A small model copies the filter of an example's question into a question that has none."""

from collections.abc import Iterator

from sqlglot import exp

from sqlrecall.generation.judging.roles import Roles
from sqlrecall.generation.judging.wishes import (
    number_of,
    share_a_column,
    stated_values,
    unplaced_stems,
)
from sqlrecall.generation.prompting.briefing import Briefing
from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.queries.scopes import conjuncts
from sqlrecall.types import Link, Linked


def drop_copied_conditions(tree: exp.Select, roles: Roles, briefing: Briefing) -> Iterator[str]:
    context, where = roles.context, tree.args.get("where")
    tests = conjuncts(where and where.this)
    if not where or all(_tested_value(test) is None for test in tests):
        return
    foreign = _foreign_values(briefing, context)
    copied = [test for test in tests if _tested_value(test) in foreign]
    kept = [test for test in tests if test not in copied]
    if not copied:
        return
    for test in copied:
        yield f"Left out {context.text(test)}, which only an example's question asks for."
    where.pop()
    tree.where(*kept, copy=False)
    tested = {column.table for test in copied for column in test.find_all(exp.Column)}
    for join in reversed(tree.args.get("joins") or []):
        if join.this.alias_or_name in tested and _is_idle(join, tree):
            join.pop()


def _foreign_values(briefing: Briefing, context: Context) -> set[str]:
    """What the examples' questions state, and this one does not say even in other words."""
    asked = context.linked
    found: set[str] = set()
    for shot in briefing.shots:
        known = context.linker.link(shot.example.question)
        if unplaced_stems(asked) <= unplaced_stems(known):
            lapsed = (old for old in stated_values(known) if not _has_successor(old, asked))
            found.update(*map(_spellings, lapsed))
    found.difference_update(("0", "1"), *map(_spellings, stated_values(asked)))
    return {value for value in found if value not in briefing.prompt.fields["notes"]}


def _has_successor(old: Link, asked: Linked) -> bool:
    """Whether a value of the question may belong where the example has this one."""
    return any(
        share_a_column(old, new) if old.targets and new.targets else not new.targets
        for new in stated_values(asked)
    )


def _spellings(link: Link) -> set[str]:
    return {target.value or "" for target in link.targets} or {number_of(link)}


def _tested_value(test: exp.Expr) -> str | None:
    is_plain = isinstance(test, exp.Predicate) and isinstance(test.this, exp.Column)
    value = test.args.get("expression")
    return value.name if is_plain and isinstance(value, exp.Literal) else None


def _is_idle(join: exp.Join, select: exp.Select) -> bool:
    """Whether nothing but its own condition can be reading the joined table."""
    others = [c for c in select.find_all(exp.Column) if c.find_ancestor(exp.Join) is not join]
    shows_all = any(item.is_star for item in select.expressions)
    return not shows_all and all(c.table not in ("", join.this.alias_or_name) for c in others)
