"""What a repair may consult."""

from dataclasses import dataclass

from sqlglot import exp

from sqlrecall.analysis.linking import Linker
from sqlrecall.database import Database
from sqlrecall.database.catalog import Catalog, Table
from sqlrecall.database.dialects import render
from sqlrecall.database.joins import JoinGraph
from sqlrecall.generation.queries.scopes import Source
from sqlrecall.types import Linked


@dataclass(frozen=True)
class Context:
    database: Database
    catalog: Catalog
    graph: JoinGraph
    linker: Linker
    linked: Linked
    foreign_values: frozenset[str] = frozenset()  # that only the examples shown ask about

    def identifier(self, name: str) -> exp.Identifier:
        return exp.to_identifier(name, quoted=self.database.quote(name) != name)

    def column(self, name: str, source: Source | None = None) -> exp.Column:
        return exp.Column(this=self.identifier(name), table=source and source.qualifier())

    def table(self, table: Table) -> exp.Table:
        schema = self.identifier(table.schema) if table.schema else None
        return exp.Table(this=self.identifier(table.bare_name), db=schema)

    def table_named(self, name: str) -> Table:
        table = self.catalog.table(name)
        assert table, "keys and links name only tables of the catalog"
        return table

    def text(self, node: exp.Expr) -> str:
        return render(node, self.catalog.dialect)
