"""When a reused answer is fixed, the same fix for the example that it came from."""

from collections import Counter
from dataclasses import dataclass

from sqlglot import exp

from sqlrecall.database import Database
from sqlrecall.sql.dialects import render
from sqlrecall.types import Example


@dataclass(frozen=True)
class Correction:
    example: Example  # as it stands
    sql: str | None  # the fix with the example's own values; None if a person must work it out


def correction_of(
    source: Example, reused: str, fixed: str, database: Database
) -> Correction | None:
    """`reused` is what the source gave for another question, and `fixed` what that should be."""
    original, given, wanted = (database.parse(sql) for sql in (source.sql, reused, fixed))
    if wanted in (given, original):
        return None
    swaps = {new: old for old, new in zip(_literals(original), _literals(given), strict=False)}
    swaps = {new: old for new, old in swaps.items() if new != old}
    before, after = Counter(_literals(given)), Counter(_literals(wanted))
    # A number that the fix brings in may equal a swapped one by chance.
    all_found = all(after[new] == before[new] or (after[new] and new.is_string) for new in swaps)
    if not all_found or _swapped(given, swaps) != original:
        return Correction(source, None)
    return Correction(source, render(_swapped(wanted, swaps), database.dialect))


def _literals(tree: exp.Expr) -> list[exp.Literal]:
    return [node for node in tree.dfs() if isinstance(node, exp.Literal)]


def _swapped(tree: exp.Expr, swaps: dict[exp.Literal, exp.Literal]) -> exp.Expr:
    tree = tree.copy()
    for literal in _literals(tree):
        if literal in swaps:
            literal.replace(swaps[literal].copy())
    return tree
