"""Rows, and their exact form as text, JSON, CSV, HTML and a data frame."""

import csv
import dataclasses
import datetime
import html
import io
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sqlrecall.errors import MissingExtraError

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
# Stops a notebook from setting the text between two $ signs as mathematics.
_NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'
_json_string = json.encoder.encode_basestring


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    truncated: bool = False
    warnings: tuple[str, ...] = ()  # sentences: reasons to doubt these rows

    def to_dict(self) -> dict[str, Any]:
        return {
            "columns": self.columns,
            "rows": [list(row) for row in self.rows],
            "truncated": self.truncated,
            "warnings": list(self.warnings),
        }

    def to_pandas(self) -> Any:
        """A data frame in which no value is rounded: integers beside NULLs stay integers."""
        try:
            import pandas
        except ImportError:
            raise MissingExtraError("pandas", "to_pandas()") from None
        series = {}
        for index in range(len(self.columns)):
            cells = [row[index] for row in self.rows]
            series[index] = pandas.Series(cells, dtype=_exact_dtype(cells))
        return pandas.DataFrame(series).set_axis(self.columns, axis="columns")

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Any) -> str:
            texts = (f"<{tag}>{html.escape(cell_text(cell))}</{tag}>" for cell in cells)
            return f"<tr>{''.join(texts)}</tr>"

        cut = f"<p>Cut after {len(self.rows):,} rows.</p>" if self.truncated else ""
        warnings = "".join(f"<p {_NO_MATH}>Warning: {html.escape(w)}</p>" for w in self.warnings)
        body = "".join(line("td", row) for row in self.rows)
        return (
            f"{warnings}<table {_NO_MATH}>"
            f"<thead>{line('th', self.columns)}</thead><tbody>{body}</tbody></table>{cut}"
        )


def _exact_dtype(cells: list[Any]) -> str | None:
    """The dtype that keeps these cells as they are; None where pandas' own choice does."""
    present = [cell for cell in cells if cell is not None]
    types = set(map(type, present))
    if types == {int} and all(-(2**63) <= cell < 2**63 for cell in present):
        return "int64" if len(present) == len(cells) else "Int64"
    if types == {int, float} and all(abs(cell) <= 2**53 for cell in present):
        return "float64"
    return "object" if int in types or len(types) != 1 else None


def cell_text(value: Any) -> str:
    """A cell as text, with nothing rounded. NULL is empty."""
    if type(value) in (str, int) or (type(value) is float and math.isfinite(value)):
        return str(value)  # most cells, which are spared the slower tests below
    match value:
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case str():
            return value
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case Decimal() if value.is_finite() and abs(value.adjusted()) < 1000:
            return format(value, "f")
        case bytes() | bytearray() | memoryview():
            return "\\x" + value.hex()
        case datetime.timedelta():
            return _duration_text(value)
        case list() | tuple() | Mapping():
            return to_json(value)
    return str(value)


def _duration_text(value: datetime.timedelta) -> str:
    # Python would write minus one hour as "-1 day, 23:00:00".
    return f"-{-value}" if value < datetime.timedelta() else str(value)


def to_json(value: Any) -> str:
    """JSON in which numbers keep every digit. NaN, times, bytes and the like become strings."""
    if isinstance(value, str):
        return _json_string(value)
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return cell_text(value)
    match value:
        case None:
            return "null"
        case Decimal() if value.is_finite():
            return cell_text(value)
        case list() | tuple() | set() | frozenset():
            return f"[{', '.join(map(to_json, value))}]"
        case Mapping():
            pairs = (f"{_json_string(cell_text(k))}: {to_json(v)}" for k, v in value.items())
            return f"{{{', '.join(pairs)}}}"
        case Result():
            return to_json(value.to_dict())
        case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return to_json(dataclasses.asdict(value))
    return _json_string(cell_text(value))


def to_csv(result: Result) -> str:
    """CSV in which no text can be taken for a formula by a spreadsheet."""
    out = io.StringIO()
    csv.writer(out).writerows(map(_csv_cell, row) for row in [result.columns, *result.rows])
    return out.getvalue()


def _csv_cell(value: Any) -> str:
    if not isinstance(value, str):
        return cell_text(value)
    risky = value.startswith(("\t", "\r")) or value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if risky else value
