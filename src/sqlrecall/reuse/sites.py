"""What each literal of a query is there for."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from sqlglot import exp

from sqlrecall.reuse.forms import undress
from sqlrecall.sql.catalog import Catalog
from sqlrecall.types import Target

_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.ILike)
_MATCHES = (exp.EQ, exp.NEQ, exp.In, exp.Like, exp.ILike)
_STATUS = re.compile("status|active|deleted|状态|^(?:is|has)_")
_SPELLING = (exp.Lower, exp.Upper, exp.Trim, exp.Paren, exp.Collate)


@dataclass(frozen=True, eq=False)
class Site:
    place: int  # among the query's literals, depth first
    node: exp.Literal
    catalog: Catalog

    @cached_property
    def is_structure(self) -> bool:
        """Whether it is no value at all, as in GROUP BY 1, COUNT(1) and EXISTS (SELECT 1 ...)."""
        if isinstance(self.node.parent, exp.Select):
            return self.node.name == "1"
        places = exp.Group | exp.Ordered | exp.Count | exp.DataTypeParam
        return not self.node.is_string and isinstance(self.node.parent, places)

    @cached_property
    def side(self) -> exp.Expr:
        """The widest expression around the literal that reads no column."""
        node: exp.Expr = self.node
        while (
            isinstance(parent := node.parent, exp.Condition | exp.Interval)
            and not isinstance(parent, exp.Predicate | exp.Connector)
            and not parent.find(exp.Column, exp.AggFunc, exp.Query)
        ):
            node = parent
        return node

    @cached_property
    def test(self) -> exp.Expr | None:
        """The comparison that has the literal on one side and the data on the other."""
        test = self.side.parent
        return test if isinstance(test, (*_COMPARISONS, exp.In, exp.Between)) else None

    @cached_property
    def subject(self) -> exp.Expr | None:
        """What the literal is compared with."""
        if self.test is None:
            return None
        return self.test.args.get("expression") if self.test.this is self.side else self.test.this

    @cached_property
    def about(self) -> str:
        """The subject in words, the same for any alias of its table."""
        nodes = self.subject.walk() if self.subject else ()
        names = (n.name or n.key for n in nodes if not isinstance(n, exp.Identifier))
        return " ".join(names).lower()

    @cached_property
    def column(self) -> Target | None:
        """The column that is the subject, at most in another letter case."""
        node = self.subject
        while isinstance(node, _SPELLING):
            node = node.this
        return _owner(node, self.catalog) if isinstance(node, exp.Column) else None

    @cached_property
    def number(self) -> Decimal | None:
        parts = undress(self.node.name)
        return parts.number if parts else None

    @property
    def is_status(self) -> bool:
        return _STATUS.search(self.about) is not None

    @property
    def is_match(self) -> bool:
        return isinstance(self.test, _MATCHES)

    @property
    def is_like(self) -> bool:
        return isinstance(self.test, exp.Like | exp.ILike)

    @property
    def is_limit(self) -> bool:
        return isinstance(self.node.parent, exp.Limit | exp.Fetch) and self.node.arg_key != "offset"


def sites_of(tree: exp.Expr, catalog: Catalog) -> list[Site]:
    literals = tree.find_all(exp.Literal, bfs=False)
    return [Site(place, node, catalog) for place, node in enumerate(literals)]


def _owner(column: exp.Column, catalog: Catalog) -> Target | None:
    """The table's column that a name refers to, also through a subquery that passes it on."""
    tables = [
        (node, Target(table.name, found.name))
        for node in column.root().find_all(exp.Table)
        if (table := catalog.table(node.name, node.db)) and (found := table.column(column.name))
    ]
    select = column.parent_select
    while select:
        for node, target in tables:
            if node.parent_select is select and column.table.lower() in (
                "",
                node.alias_or_name.lower(),
            ):
                return target
        select = select.parent_select
    targets = {target for _, target in tables}
    return targets.pop() if len(targets) == 1 else None
