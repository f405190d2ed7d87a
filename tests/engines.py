"""Databases on every engine, for tests that compare their results."""

from contextlib import contextmanager

from sqlrecall.sql.dialects import literal
from tests.database.conftest import make_site

ENGINES = ("sqlite", "duckdb", "postgres", "mariadb")


def inserts(table, rows):
    values = ", ".join(f"({', '.join(literal(cell, 'sqlite') for cell in row)})" for row in rows)
    return f"INSERT INTO {table} VALUES {values};"


@contextmanager
def database_with(engine, folder, script, **settings):
    with make_site(engine, folder) as site:
        site.change(script)
        database = site.open(max_rows=100_000, **settings)
        with database.held_open():
            yield database
