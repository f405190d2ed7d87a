"""DuckDB's second layer for hidden data: its own binder says what a query would read.

DuckDB has no permissions and no authorizer. So each query is bound, not optimized, and refused if
its plan scans anything outside the visible catalog.
"""

import json
from collections.abc import Iterator
from typing import Any

from sqlrecall.database.engines.base import Schema
from sqlrecall.errors import RefusedError
from sqlrecall.sql.catalog import Catalog
from sqlrecall.sql.dialects import in_quotes

_PLAN = "SELECT system.json_serialize_plan(?, optimize := false, skip_null := true)"
_REFUSAL = "DuckDB refused the query: it reads something that is not in the catalog."


class ReadRules:
    def __init__(self, schema: Schema, shown: Catalog, functions: frozenset[str]) -> None:
        self._schema, self._functions = schema, functions
        self._columns = {
            (schema.catalog_name, table.schema or shown.default_schema, table.bare_name): {
                column.name for column in table.columns
            }
            for table in shown.tables
        }

    def check(self, connection: Any, sql: str) -> None:
        [(text,)] = connection.execute(_PLAN, [sql]).fetchall()
        try:
            bound = json.loads(text)
        except RecursionError:
            raise RefusedError("The query is nested too deeply.") from None
        if bound["error"]:
            message = f"DuckDB cannot say what the query would read: {bound['error_message']}"
            raise RefusedError(message)
        for node in _nodes(bound):
            kind = node.get("type")
            # Rows that are there once the query is bound come from DESCRIBE and its like.
            if kind == "LOGICAL_CHUNK_GET" or (kind == "LOGICAL_GET" and not self._may_scan(node)):
                raise RefusedError(_REFUSAL)

    def empty_tables(self) -> Iterator[str]:
        """Statements that make the whole schema anew, without rows."""
        for table in self._schema.catalog.tables:
            columns = ", ".join(f"{in_quotes(c.name, 'duckdb')} {c.type}" for c in table.columns)
            yield f"CREATE TABLE {in_quotes(table.bare_name, 'duckdb')} ({columns})"

    def _may_scan(self, scan: dict[str, Any]) -> bool:
        source = scan.get("function_data") or {}
        if "table" not in source:
            return (scan.get("name") or scan["qname"]["path"][-1]) in self._functions
        shown = self._columns.get((source["catalog"], source["schema"], source["table"]))
        names = scan["names"]
        # An index past the columns is the row id, by which rows are counted.
        read = {names[c["index"]] for c in scan["column_indexes"] if c["index"] < len(names)}
        return shown is not None and read <= shown


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        if isinstance(node := waiting.pop(), dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node
