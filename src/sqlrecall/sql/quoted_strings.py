"""SQLite reads "text" as a string wherever no column has that name, which hides misspellings."""

from sqlglot import exp

from sqlrecall.sql.catalog import Catalog
from sqlrecall.sql.parsing import Parsed

ROW_IDS = frozenset({"rowid", "oid", "_rowid_"})


def resolve_quoted_strings(parsed: Parsed, catalog: Catalog) -> list[str]:
    """Turn double-quoted strings into literals, and list the quoted names that are misspelt."""
    if '"' not in parsed.sql:
        return []
    quoted = [
        column
        for column in parsed.tree.find_all(exp.Column)
        if not column.table and parsed.sql[column.this.meta.get("start", 0)] == '"'
    ]
    unknown = {id(column): column for column in quoted if not _is_name(column, parsed, catalog)}
    strings = {key: column for key, column in unknown.items() if _is_value(column, unknown)}
    for column in strings.values():
        column.replace(exp.Literal.string(column.name)).meta.update(column.this.meta)
    return [column.name for key, column in unknown.items() if key not in strings]


def _is_name(column: exp.Column, parsed: Parsed, catalog: Catalog) -> bool:
    """Whether a query that encloses `column` has a source or an alias that gives its name."""
    name = column.name.casefold()
    query = column.find_ancestor(exp.Select, exp.SetOperation)
    while query:
        with_ = query.args.get("with_")
        for node in query.walk(prune=lambda node: isinstance(node, exp.Where | exp.Having)):
            if isinstance(node, exp.Table):
                table = catalog.table(node.name, node.db)
                if not node.name or (table and table.column(name)):
                    return True
            elif isinstance(node, exp.Alias):
                if node.alias.casefold() == name and (with_ or not _holds(node, column)):
                    return True
            elif isinstance(node, exp.TableAlias):
                if name in (part.name.casefold() for part in node.columns):
                    return True
            elif isinstance(node, exp.Select) and node is not query and "(" in name:
                # A subquery's unnamed column is known by its text, such as "count(*)".
                texts = [e.sql("sqlite").casefold() for e in node.expressions]
                if name in texts:
                    return True
        query = query.find_ancestor(exp.Select, exp.SetOperation)
    return name in ROW_IDS


def _holds(node: exp.Expr, column: exp.Column) -> bool:
    return any(found is column for found in node.find_all(exp.Column))


def _is_value(column: exp.Column, unknown: dict[int, exp.Column]) -> bool:
    """Whether this is a place for a string, as opposed to one where only a column makes sense."""
    node: exp.Expr = column
    while isinstance(node.parent, exp.Paren | exp.Lower | exp.Upper | exp.Tuple):
        node = node.parent
    parent = node.parent
    if isinstance(parent, exp.Predicate):
        if node.arg_key != "this":
            other = parent.this
            return not (isinstance(other, exp.Column) and other.table and _is_join_key(column))
        others = [child for child in parent.iter_expressions() if child is not node]
        constant = (exp.Literal, exp.Null, exp.Neg, exp.Boolean, exp.Subquery)
        return not any(isinstance(other, constant) or id(other) in unknown for other in others)
    if isinstance(parent, exp.Select | exp.Alias):
        # Parts of a UNION are often labelled with a constant.
        select = parent.find_ancestor(exp.Select) if isinstance(parent, exp.Alias) else parent
        return select is not None and not select.args.get("from_")
    if isinstance(parent, exp.Ordered | exp.Group | exp.Distinct | exp.Window):
        return False
    if not any(character.isalpha() for character in column.name) or "%" in column.name:
        return True
    if isinstance(parent, exp.DPipe):
        return (
            not column.name.replace(" ", "_").isidentifier() or column.name != column.name.strip()
        )
    if isinstance(parent, exp.Func) and not isinstance(parent, exp.Connector):
        is_time = isinstance(parent, exp.Date | exp.TsOrDsToTimestamp | exp.Anonymous)
        is_first = node.arg_key == "this" or (isinstance(parent, exp.Anonymous) and not node.index)
        in_case = isinstance(parent, exp.If) and isinstance(parent.parent, exp.Case)
        return in_case or not is_first or (is_time and column.name.lower() == "now")
    return isinstance(parent, exp.Values | exp.Escape)


def _is_join_key(column: exp.Column) -> bool:
    return column.name.lower().endswith("id") and isinstance(
        column.find_ancestor(exp.Join, exp.Select), exp.Join
    )
