"""What a repair may consult."""

from dataclasses import dataclass

from sqlglot import exp

from sqlrecall.database import Database
from sqlrecall.generation.queries.scopes import Source
from sqlrecall.question.linking import Linker
from sqlrecall.sql.catalog import Catalog, Column, Table
from sqlrecall.sql.dialects import render
from sqlrecall.sql.joins import JoinGraph
from sqlrecall.types import Linked, Place


@dataclass(frozen=True)
class Context:
    database: Database
    catalog: Catalog
    graph: JoinGraph
    linker: Linker
    linked: Linked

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

    def column_at(self, place: Place) -> Column:
        column = self.table_named(place[0]).column(place[1])
        assert column, "a place is a column of the catalog"
        return column

    def text(self, node: exp.Expr) -> str:
        return render(node, self.catalog.dialect)
