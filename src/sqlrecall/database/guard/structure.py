"""Refuses clauses that write, lock or reach the session's state, wherever they are nested."""

from dataclasses import dataclass, field

from sqlglot import exp

from sqlrecall.database.guard.sizes import SIZED
from sqlrecall.database.visibility import Visible
from sqlrecall.errors import RefusedError
from sqlrecall.sql.parsing import NOT_A_QUERY, Parsed

_VARIABLES = "Variables and parameters are not allowed in a query."
_REFUSED: dict[type[exp.Expr], str] = {
    exp.Lock: "A query may not lock rows.",
    exp.Hint: "Optimizer hints can change settings, so they are not allowed.",
    exp.NextValueFor: "A query may not advance a sequence.",
    exp.Parameter: _VARIABLES,
    exp.SessionParameter: _VARIABLES,
    exp.Placeholder: _VARIABLES,
    exp.ObjectIdentifier: "A query may not look into the system's catalog.",
    exp.Operator: "OPERATOR() can call any function, so it is not allowed.",
    exp.Command: NOT_A_QUERY,
    exp.Describe: NOT_A_QUERY,
    exp.Summarize: NOT_A_QUERY,
    exp.Show: NOT_A_QUERY,
}


@dataclass
class Nodes:
    """What the other checks need, gathered in the one walk of the tree."""

    tables: list[exp.Table] = field(default_factory=list)
    sized: list[exp.Expr] = field(default_factory=list)
    aliases_at: set[int] = field(default_factory=set)  # positions of t in `t(a, b)`
    width: int = 1


def check_structure(parsed: Parsed, visible: Visible) -> Nodes:
    nodes = Nodes()
    for node in parsed.tree.walk():
        if type(node) in (exp.Identifier, exp.Column, exp.Literal):
            continue
        if reason := _REFUSED.get(type(node)):
            raise RefusedError(reason)
        if isinstance(node, exp.Table):
            if node.arg_key != "indexed":  # SQLite's INDEXED BY names an index
                nodes.tables.append(node)
        elif isinstance(node, exp.Select):
            nodes.width = max(nodes.width, len(node.expressions))
        elif isinstance(node, exp.TableAlias):
            if node.columns and node.this:
                nodes.aliases_at.add(node.this.meta.get("start", -1))
        elif isinstance(node, exp.CTE | exp.Subquery):
            if not isinstance(node.this, exp.Query | exp.Values | exp.Table | exp.UDTF):
                raise RefusedError(NOT_A_QUERY)
        elif isinstance(node, exp.In) and visible.catalog.dialect == "sqlite":
            if isinstance(name := node.args.get("field"), exp.Column):  # `x IN name` reads a table
                table = exp.Table(this=name.this.copy(), db=name.args.get("table"))
                table.parent = node  # for its CTEs' sake; the tree stays as it is
                nodes.tables.append(table)
        elif isinstance(node, exp.DML):
            raise RefusedError(NOT_A_QUERY)
        elif isinstance(node, exp.DataType):
            _check_type(node, visible)
        elif isinstance(node, SIZED):
            nodes.sized.append(node)
    return nodes


def _check_type(node: exp.DataType, visible: Visible) -> None:
    """In PostgreSQL every table is also a type, which would give away its columns' names."""
    kind = node.args.get("kind")
    if visible.catalog.dialect == "postgres" and isinstance(kind, exp.Expr):
        name = kind.name.casefold()
        if name.lstrip("_").startswith("pg_") or any(
            table.bare_name.casefold() in (name, name[1:])
            for table in visible.schema.catalog.tables
        ):
            raise RefusedError(f"A query may not cast to the type {kind.name}.")
