"""Refuses REPEAT and its like with a huge count, which no time limit can interrupt."""

import math

from sqlglot import exp

from sqlrecall.errors import RefusedError

MAX_BUILT_SIZE = 1_000_000
SIZED = (exp.Repeat, exp.Pad, exp.Space, exp.GenerateSeries)


def check_sizes(calls: list[exp.Expr]) -> float:
    """The largest size that these calls state.

    Counts multiply where one call repeats what another built, directly or by its alias.
    """
    sizes = {id(call): _stated_size(call) for call in calls}
    of_columns = [
        call for call in calls if isinstance(call, exp.Repeat) and call.this.find(exp.Column)
    ]
    repeated = {c.name.casefold() for call in of_columns for c in call.this.find_all(exp.Column)}
    sources = {id(call) for call in calls if _alias(call) in repeated}
    by_alias = math.prod(sizes[source] for source in sources)
    takes_aliases, largest = set(map(id, of_columns)), 1.0
    for call in calls:
        parts = [id(part) for part in call.find_all(*SIZED)]
        if id(call) in takes_aliases:
            size = by_alias * math.prod(sizes[part] for part in parts if part not in sources)
        else:
            size = math.prod(sizes[part] for part in parts)
        if size > MAX_BUILT_SIZE:
            raise RefusedError(f"A query may not build a value of over {MAX_BUILT_SIZE:,} parts.")
        largest = max(largest, size)
    return largest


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
        return max(abs(end - start) / step, 1)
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
