"""Refuses REPEAT and its like with a huge count, which no time limit can interrupt."""

import math

from sqlglot import exp

from sqlrecall.errors import RefusedError

MAX_BUILT_SIZE = 1_000_000
SIZED = (exp.Repeat, exp.Pad, exp.Space, exp.GenerateSeries)


def check_sizes(calls: list[exp.Expr]) -> None:
    """Counts multiply where one call repeats what another built, directly or by its alias."""
    repeats = [call for call in calls if isinstance(call, exp.Repeat)]
    repeated = {c.name.casefold() for call in repeats for c in call.this.find_all(exp.Column)}
    sources = [call for call in calls if _alias(call) in repeated]
    for call in calls:
        parts: list[exp.Expr] = list(call.find_all(*SIZED))
        if isinstance(call, exp.Repeat) and call.this.find(exp.Column):
            parts += [source for source in sources if all(source is not part for part in parts)]
        if math.prod(map(_stated_size, parts)) > MAX_BUILT_SIZE:
            raise RefusedError(f"A query may not build a value of over {MAX_BUILT_SIZE:,} parts.")


def _alias(call: exp.Expr) -> str | None:
    holder = call.find_ancestor(exp.Alias, exp.Select)
    return holder.alias.casefold() if isinstance(holder, exp.Alias) else None


def _stated_size(call: exp.Expr) -> float:
    if isinstance(call, exp.GenerateSeries):
        # In DuckDB's SELECT list this is one list. Elsewhere it is rows, which stream.
        in_from = isinstance(call.parent, exp.Table | exp.Lateral)
        if in_from or isinstance(call, exp.ExplodingGenerateSeries):
            return 1
        start, end, step = (_stated_number(call.args.get(k)) for k in ("start", "end", "step"))
        return abs(end - start) / step
    return _stated_number(call.args.get("times") or call.args.get("expression") or call.this)


def _stated_number(size: exp.Expr | None) -> float:
    if size and size.find(exp.Pow, exp.BitwiseLeftShift):
        return 1e18
    numbers = [_number(n) for n in size.find_all(exp.Literal)] if size else []
    return math.prod(numbers) if size and size.find(exp.Mul) else max(numbers, default=1)


def _number(literal: exp.Literal) -> float:
    try:
        return max(float(literal.name), 1)
    except ValueError:
        return 1
