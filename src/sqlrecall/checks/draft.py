"""An answer before it has rows."""

from dataclasses import dataclass

from sqlrecall.database.results import Result
from sqlrecall.types import Example, Match, Origin


@dataclass(frozen=True, slots=True)
class Draft:
    """Checked SQL for a question, or the reason that there is none."""

    origin: Origin
    sql: str | None = None
    reason: str | None = None
    model: str | None = None  # the model that wrote the SQL
    example: Example | None = None  # the example that was reused or adapted
    repairs: tuple[str, ...] = ()
    matches: tuple[Match, ...] = ()
    explanation: str = ""
    warnings: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    is_open: bool = False  # of one that is declined: whether a model may yet answer
    result: Result | None = None  # of its trial, so that it need not run twice
