"""Aggregates in one form, however they are written, so that two queries' can be compared."""

from collections.abc import Container, Hashable, Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from sqlrecall.definitions.logic import Naming, Shape, shape_of
from sqlrecall.sql.query import conjuncts

_ROWS: Shape = ("rows",)


@dataclass(frozen=True)
class Aggregate:
    node: exp.Expr
    function: str
    argument: Shape
    conditions: tuple[exp.Expr, ...] = ()  # of its FILTER, or of a CASE around its argument
    factor: float = 1.0  # a constant inside it
    is_divisor: bool = False  # the count within an average

    def fits(self, other: "Aggregate") -> bool:
        # An average's count of values stands in for the count of rows.
        counts_alike = self.function == "count" and _ROWS in (self.argument, other.argument)
        is_alike = self.argument == other.argument or (counts_alike and self.is_divisor)
        return self.function == other.function and is_alike


@dataclass(frozen=True)
class Scale:
    """What the arithmetic around a value does to it."""

    top: exp.Expr  # the whole output or clause that it is in
    factor: float
    is_divisor: bool


def aggregates_in(tree: exp.Expr, naming: Naming, keys: Container[Hashable]) -> Iterator[Aggregate]:
    """An average is given as a sum and a count. To count one of `keys` is to count rows."""
    for node in tree.find_all(exp.AggFunc):
        if not isinstance(node, exp.Sum | exp.Count | exp.Avg | exp.Min | exp.Max):
            yield Aggregate(node, node.key, shape_of(node, naming))
            continue
        argument, function = node.this or exp.Star(), node.key
        is_distinct = isinstance(argument, exp.Distinct) and len(argument.expressions) == 1
        argument = argument.expressions[0] if is_distinct else argument
        argument, conditions = _unconditional(argument.unnest(), function)
        if isinstance(node.parent, exp.Filter):
            conditions += conjuncts(node.parent.expression)
        argument, factor = _unscaled(argument)
        shape = shape_of(argument, naming)
        is_key = shape[0] == "column" and shape[1] in keys
        if function == "count" and (is_key or argument.is_star or argument.is_number):
            shape, is_distinct = _ROWS, False
        elif function == "sum" and argument.is_number:
            function, shape, factor = "count", _ROWS, factor * float(argument.to_py())
        found = Aggregate(node, function + " distinct" * is_distinct, shape, (*conditions,), factor)
        if found.function == "avg":
            yield replace(found, function="sum")
            yield replace(found, function="count", factor=1.0, is_divisor=True)
        else:
            yield found


def scale_of(node: exp.Expr) -> Scale:
    factor, is_divisor = 1.0, False
    while (parent := node.parent) and not isinstance(parent, exp.Select):
        if isinstance(parent, exp.Mul | exp.Div):
            is_left = node is parent.left
            other = _constant_in(parent.right if is_left else parent.left)
            if isinstance(parent, exp.Mul):
                factor *= other
            elif is_left:
                factor /= other
            else:
                factor, is_divisor = other / factor, not is_divisor
        node = parent
    return Scale(node, factor, is_divisor)


def _constant_in(node: exp.Expr) -> float:
    """The product of the constants in a product or a quotient."""
    node = node.unnest()
    if isinstance(node, exp.Mul | exp.Div):
        left, right = _constant_in(node.left), _constant_in(node.right)
        return left * right if isinstance(node, exp.Mul) else left / right
    if isinstance(node, exp.Nullif | exp.Cast):
        return _constant_in(node.this)
    return (float(node.to_py()) or 1.0) if node.is_number else 1.0


def _unconditional(argument: exp.Expr, function: str) -> tuple[exp.Expr, list[exp.Expr]]:
    if isinstance(argument, exp.Case) and not argument.this and len(argument.args["ifs"]) == 1:
        branch, default = argument.args["ifs"][0], argument.args.get("default")
        adds_nothing = function == "sum" and default and default.is_number and not default.to_py()
        if not default or isinstance(default, exp.Null) or adds_nothing:
            return branch.args["true"].unnest(), conjuncts(branch.this)
    return argument, []


def _unscaled(argument: exp.Expr) -> tuple[exp.Expr, float]:
    if isinstance(argument, exp.Cast) and argument.is_type(*exp.DataType.REAL_TYPES):
        return _unscaled(argument.this.unnest())
    if isinstance(argument, exp.Mul | exp.Div) and argument.right.is_number:
        inner, factor = _unscaled(argument.left.unnest())
        constant = _constant_in(argument.right)
        return inner, factor * constant if isinstance(argument, exp.Mul) else factor / constant
    if isinstance(argument, exp.Mul) and argument.left.is_number:
        inner, factor = _unscaled(argument.right.unnest())
        return inner, factor * _constant_in(argument.left)
    return argument, 1.0
