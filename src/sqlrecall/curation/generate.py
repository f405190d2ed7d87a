"""Write examples for a database that has none, and try each one."""

from itertools import islice

from sqlglot import exp

from sqlrecall.curation.progress import Progress, tracked
from sqlrecall.curation.report import Rejection, Report
from sqlrecall.curation.samples import ROWS, SECONDS, sample_columns
from sqlrecall.database import Database
from sqlrecall.errors import InputError, LimitError, QueryError
from sqlrecall.recall.knowledge import Knowledge
from sqlrecall.recall.synthetic import synthesize
from sqlrecall.sql.dialects import render
from sqlrecall.types import Example

PER_TABLE = 60
USUAL_MOST = 5_000
MAX_COUNT = 50_000


def generate_examples(
    database: Database, knowledge: Knowledge, count: int | None, on_progress: Progress | None
) -> Report:
    """Up to `count` examples. Those that ran are in `added`, and are not yet stored."""
    catalog = knowledge.catalog()
    if count is None:
        count = min(PER_TABLE * len(catalog.tables), USUAL_MOST)
    elif not isinstance(count, int) or count < 1:
        raise InputError(f"The count of examples must be 1 or more, not {count!r}.")
    elif count > MAX_COUNT:
        raise LimitError(f"At most {MAX_COUNT:,} examples are generated at a time.")
    samples = sample_columns(database, catalog.tables)
    # A table that could not give a few rows in time would hold up each of its examples too.
    tables = {table for table, _ in samples}
    pairs = list(
        islice(synthesize(catalog, knowledge.graph(), database.values(), tables, samples), count)
    )
    report = Report()
    for position, (question, sql) in enumerate(tracked(pairs, on_progress)):
        example = Example(question, sql, database.name, database.dialect, "generated")
        try:
            database.run(_on_first_rows(database, sql), max_rows=1, timeout=SECONDS)
            report.added.append(example)
        except QueryError as error:
            report.rejected.append(Rejection(position, example, str(error)))
    return report


def _on_first_rows(database: Database, sql: str) -> str:
    """The query over the first rows of each table, so that a huge table costs no more to try."""
    tree = database.parse(sql).copy()
    for table in list(tree.find_all(exp.Table)):
        first_rows = exp.select("*").from_(table.copy()).limit(ROWS)
        table.replace(first_rows.subquery(table.this.copy()))
    return render(tree, database.dialect)
