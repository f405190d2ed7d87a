"""Mend a model's SQL on its syntax tree, where the schema allows only one reading."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sqlglot import exp

from sqlrecall.errors import QueryError
from sqlrecall.generation.queries.context import Context
from sqlrecall.generation.repair import (
    dialect,
    grouping,
    joins,
    logic,
    lookups,
    names,
    periods,
    ratios,
    sqlite_syntax,
    sqlite_types,
    units,
    values,
)
from sqlrecall.sql.dialects import translate

# A repair changes the tree in place, and yields a sentence for each change.
Repair = Callable[[exp.Expr, Context], Iterator[str]]
Notes = tuple[str, ...]

FOR_FAILING_QUERIES: tuple[Repair, ...] = (
    dialect.unquote_text,
    dialect.enclose_union_branches,
    sqlite_syntax.rewrite_for_sqlite,
    logic.read_as_meant,
    grouping.move_aggregates_to_having,
    grouping.add_missing_group,
    names.correct_table_names,
    joins.mend_join_conditions,
    names.correct_columns,
    lookups.mend_lookups,
    joins.add_missing_tables,
    names.guess_columns,
    names.qualify_ambiguous_columns,
    grouping.compare_with_whole_table,
    grouping.group_totals,
    periods.compare_with_periods,
    dialect.spell_names_as_stored,
)
FOR_VALID_QUERIES: tuple[Repair, ...] = (
    joins.mend_join_conditions,
    lookups.mend_lookups,
    logic.read_as_meant,
    grouping.group_totals,
    logic.skip_nulls_under_not_in,
    sqlite_types.mend_types,
    periods.compare_with_periods,
    ratios.keep_fractions,
    units.convert_units,
    values.correct_values,
)
OTHER_DIALECTS = {"sqlite": "SQLite", "mysql": "MySQL", "postgres": "PostgreSQL", "tsql": "T-SQL"}


class Repaired(NamedTuple):
    sql: str
    tree: exp.Query  # as the check read it
    notes: Notes = ()


def as_written(sql: str, context: Context) -> Repaired:
    return Repaired(sql, context.database.check(sql))


def repair(sql: str, context: Context) -> Repaired:
    """A query that passes the check. Raises the check's error if there is none."""
    try:
        valid = as_written(sql, context)
    except QueryError as error:
        valid = _mend(sql, context, error)
    with suppress(QueryError):
        better, notes = _apply(FOR_VALID_QUERIES, valid.tree, context)
        if notes:
            valid = _checked(context.text(better), (*valid.notes, *notes), context)
    sqlite_types.refuse_unknown_dates(valid.tree, context)
    return valid


def _mend(sql: str, context: Context, error: QueryError) -> Repaired:
    with suppress(QueryError):
        return _make_valid(sql, (), context)
    for other, title in OTHER_DIALECTS.items():
        with suppress(QueryError):
            translated = translate(sql, other, context.catalog.dialect)
            if translated != sql:
                return _make_valid(
                    translated, (_why_respelt(sql, translated, title, context),), context
                )
    raise error


def _why_respelt(sql: str, translated: str, title: str, context: Context) -> str:
    """Writing it again also mends what is no engine's, such as a JOIN after WHERE."""
    with suppress(QueryError):
        if context.text(context.database.parse(sql)) == translated:
            return "Put it in this engine's syntax."
    return f"Translated from {title}."


def _make_valid(sql: str, earlier: Notes, context: Context) -> Repaired:
    mended, notes = _apply(FOR_FAILING_QUERIES, context.database.parse(sql), context)
    return _checked(context.text(mended) if notes else sql, (*earlier, *notes), context)


def _apply(repairs: tuple[Repair, ...], tree: exp.Expr, context: Context) -> tuple[exp.Expr, Notes]:
    tree = tree.copy()
    return tree, tuple(dict.fromkeys(note for step in repairs for note in step(tree, context)))


def _checked(sql: str, notes: Notes, context: Context) -> Repaired:
    return Repaired(sql, context.database.check(sql), notes)
