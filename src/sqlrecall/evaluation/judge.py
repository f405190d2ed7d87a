"""Whether a predicted query is right: by its rows, or by its text where there are no rows."""

from collections import Counter
from collections.abc import Hashable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from sqlglot import exp

from sqlrecall.database import Database
from sqlrecall.database.results import to_json
from sqlrecall.errors import InputError, QueryError
from sqlrecall.evaluation.cases import Record
from sqlrecall.question.skeletons import sql_template
from sqlrecall.types import Row

MAX_GOLD_ROWS = 1_000_000


class Judge:
    def __init__(self, database: Database) -> None:
        self._database = database

    def verdict(self, gold: str | None, predicted: str | None, declined: bool) -> Record:
        """`right`, and `why` where it is not true. It is None if the gold SQL is itself faulty."""
        if gold is None:
            return {"right": True} if declined else _wrong("It should have been declined.")
        try:
            tree = self._database.parse(gold)
            rows = self._gold_rows(gold) if self._has_rows else None
        except (QueryError, InputError) as error:
            return {"right": None, "why": f"The gold SQL fails: {_wording(error)}"}
        if not predicted:
            return _wrong("It was declined." if declined else "There is no SQL.")
        try:
            if rows is None:
                same = _text(tree) == _text(self._database.parse(predicted))
                return {"right": same, "by": "text"} | ({} if same else {"why": "The SQL differs."})
            got = self._database.run(predicted, max_rows=len(rows) + 1).rows
        except (QueryError, InputError) as error:
            return _wrong(f"The SQL fails: {_wording(error)}")
        if same_rows(rows, got, ordered=_is_ordered(tree)):
            return {"right": True}
        return _wrong("The rows differ.")

    @cached_property
    def _has_rows(self) -> bool:
        # On an empty database, nearly any two queries agree.
        for table in self._database.catalog.tables:
            try:
                if self._database.run(
                    f"SELECT 1 FROM {self._database.table_sql(table)} LIMIT 1"
                ).rows:
                    return True
            except QueryError:
                continue
        return False

    def _gold_rows(self, gold: str) -> list[Row]:
        result = self._database.run(gold, max_rows=MAX_GOLD_ROWS)
        if result.truncated:
            raise QueryError(f"it gives more than {MAX_GOLD_ROWS:,} rows.")
        return result.rows


def same_rows(gold: Sequence[Row], got: Sequence[Row], ordered: bool) -> bool:
    """Whether they are equal but for the order of columns and, unless `ordered`, of rows."""
    if len(gold) != len(got):
        return False
    wanted, offered = _columns(gold), _columns(got)
    if ordered or len(wanted) != len(offered):
        return Counter(wanted) == Counter(offered)
    blank = [0] * len(gold)
    return _pair_columns(wanted, Counter(offered), blank, blank)


Column = tuple[Hashable, ...]


def _pair_columns(
    wanted: list[Column], offered: Counter[Column], gold_rows: list[int], got_rows: list[int]
) -> bool:
    """Give each wanted column a partner. A row's number stands for its cells paired so far."""
    if not wanted:
        return True
    numbers: dict[tuple[int, Hashable], int] = {}
    cells = zip(gold_rows, wanted[0], strict=True)
    gold_rows = [numbers.setdefault(cell, len(numbers)) for cell in cells]
    counts = Counter(gold_rows)
    for column in offered:
        rows = [numbers.get(cell, -1) for cell in zip(got_rows, column, strict=True)]
        if Counter(rows) == counts and _pair_columns(
            wanted[1:], offered - Counter([column]), gold_rows, rows
        ):
            return True
    return False


def _columns(rows: Sequence[Row]) -> list[Column]:
    return [tuple(map(_comparable, column)) for column in zip(*rows, strict=True)]


def _comparable(cell: Any) -> Hashable:
    if isinstance(cell, float | Decimal):
        if not Decimal(cell).is_finite():
            return str(float(cell))
        # A sum's last digits depend on the order in which its rows were added.
        return int(cell) if cell == int(cell) else _rounded(float(cell))
    return to_json(cell) if isinstance(cell, list | dict | tuple | bytearray) else cell


def _rounded(number: float) -> float:
    """To twelve digits, but a large amount keeps its cents."""
    return round(number, 3) if abs(number) >= 1e9 else float(f"{number:.12g}")


def _is_ordered(tree: exp.Expr) -> bool:
    return bool(tree.args.get("order")) or (
        isinstance(tree, exp.Subquery) and _is_ordered(tree.this)
    )


def _text(tree: exp.Expr) -> tuple[str, list[str]]:
    literals = tree.find_all(exp.Literal, bfs=False)
    return sql_template(tree), [literal.name.casefold() for literal in literals]


def _wrong(why: str) -> Record:
    return {"right": False, "why": why}


def _wording(error: QueryError | InputError) -> str:
    return error.shareable if isinstance(error, QueryError) else str(error)
