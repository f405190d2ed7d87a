"""Gives each column of text cells a type, where every cell has one reading of that type.

A reading is a DuckDB expression of the cell `@`, which is NULL where the cell does not fit.
"""

import re
from dataclasses import dataclass
from typing import Any

from sqlrecall.database.engines.data_files.cells import unique_names
from sqlrecall.errors import InputError

_SAMPLE_ROWS = 500
_MAX_SCALE = 9  # numbers with more decimals are measurements, not amounts
_MISSING = (
    "lower(@) IN ('na', 'n/a', 'n.a.', 'null', 'none', 'nan', '-', '--', '–', '—', '\\n', "
    "'#n/a', '#div/0!', '#value!', '#ref!')"
)
_SIGNS = r"\p{Sc}|R\$|US\$|USD|EUR|GBP|CNY|RMB|CHF|元|%"
# Drops a currency or percent sign, and writes the accountants' (5) and 5- as -5.
_BARE = (
    rf"regexp_replace(regexp_replace(translate(@, '−０１２３４５６７８９．', '-0123456789.'), "
    rf"'[\s\pZ]*({_SIGNS})[\s\pZ]*', ''), '^\((.*)\)$|^(.*)-$', '-\1\2')"
)


@dataclass(frozen=True)
class Reading:
    kind: str
    convention: str  # "" where no other reading of its kind competes
    sql: str


def _number(convention: str, mark: str, groups: str) -> Reading:
    # A leading zero or plus, or more digits than an integer holds, marks a code.
    whole = rf"(0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}([{groups}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}\.\d+)"
    fraction = rf"[{mark}]\d+"
    shape = rf"-?({whole}({fraction})?|{fraction})([eE][-+]\d\d?)?|\+\d{{1,6}}({fraction})?"
    shape += "|(?i)-?inf(inity)?"
    digits = f"replace(regexp_replace({_BARE}, '[{groups}]', '', 'g'), ',', '.')"
    # Most cells are plain, and need none of the slow rewriting.
    plain = r"-?(0|[1-9]\d{0,17})" + (r"(\.\d+)?" if mark == "." else "")
    return Reading(
        "number",
        convention,
        f"CASE WHEN regexp_full_match(@, '{plain}') THEN @ "
        f"WHEN regexp_full_match({_BARE}, '{shape}') THEN {digits} END",
    )


def _time(convention: str, shape: str, *dates: str) -> Reading:
    clocks = ("", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p")
    formats = [date + clock for date in dates for clock in clocks]
    parsed = f"try_strptime(regexp_replace(@, '(\\d)T(\\d)', '\\1 \\2'), {formats})"
    return Reading("time", convention, f"IF(regexp_matches(@, '^{shape}'), {parsed}, NULL)")


_SPACES = r"\pZ''’"
_DAY_AND_MONTH = r"\d\d?[-/]\d\d?[-/](\d\d|\d{4})( |$)"
_READINGS = (
    _number("a decimal point", ".", f",{_SPACES}"),
    _number("a decimal comma", ",", f".{_SPACES}"),
    _time("", r"\d{4}\D", "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"),
    _time("", r"\d\d?\.\d\d?\.\d{4}", "%d.%m.%Y"),
    _time(
        "",
        r"(\d\d?[ -])?\pL",
        "%d-%b-%y",
        "%d-%b-%Y",
        "%d %b %Y",
        "%d %B %Y",
        "%b %d, %Y",
        "%B %d, %Y",
    ),
    _time("the day first", _DAY_AND_MONTH, "%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"),
    _time("the month first", _DAY_AND_MONTH, "%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"),
    Reading(
        "zoned",
        "",
        r"IF(regexp_matches(@, ':\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)$'), "
        "TRY_CAST(@ AS TIMESTAMPTZ), NULL)",
    ),
    Reading("boolean", "", "CASE lower(@) WHEN 'true' THEN true WHEN 'false' THEN false END"),
)
# A spreadsheet's date that lost its format. Days since 1960 or 1970 stay below this range.
_SERIAL_DAY = Reading(
    "time",
    "",
    r"IF(regexp_full_match(@, '([34]\d|5[0-4])\d{3}'), "
    "DATE '1899-12-30' + TRY_CAST(@ AS INTEGER), NULL)",
)
_NAMES_A_DATE = re.compile(r"(?i:(^|[ _])date|[ _](on|at)$)(?![a-z])|Date$|日期")
_FIXES = {"number": "without thousands separators", "time": "as YYYY-MM-DD"}


def typed_columns(connection: Any, header: list[str], where: str, separator: str) -> dict[str, str]:
    """Each column's name, and its typed value as an expression over the table `cells`."""
    titles = unique_names(" ".join(t.split()) or f"column{n}" for n, t in enumerate(header, 1))
    columns = [_Column(connection, f"c{n}", title) for n, title in enumerate(titles)]
    # A column that can be read in only one way shows the file's convention.
    shown = {column.readings[0].convention for column in columns if len(column.readings) == 1}
    if separator in (",", "") and "a decimal comma" not in shown:
        shown.add("a decimal point")
    return {
        column.title: column.typed(shown, where)
        for column, given in zip(columns, header, strict=True)
        if given or not column.is_empty
    }


class _Column:
    def __init__(self, connection: Any, name: str, title: str) -> None:
        self._connection, self._name, self.title = connection, name, title
        self.is_empty = self._ask("SELECT count(@) = 0 FROM temp.cells")[0]
        serial = [_SERIAL_DAY] if _NAMES_A_DATE.search(title) else []
        # Most readings fail within the first few cells.
        likely = self._fitting([*serial, *_READINGS], f"LIMIT {_SAMPLE_ROWS}")
        fitting = likely and self._fitting(likely, "")
        self.readings = serial if _SERIAL_DAY in fitting else fitting
        if self.readings and self.readings[0].kind == "number" and self._mixes_units():
            self.readings = []

    def typed(self, conventions: set[str], where: str) -> str:
        if not self.readings:
            return self._name
        reading = self._choose(conventions, where)
        cast = self._type(reading)
        return (f"CAST({reading.sql} AS {cast})" if cast else reading.sql).replace("@", self._name)

    def _choose(self, conventions: set[str], where: str) -> Reading:
        first, *others = self.readings
        shown = [reading for reading in self.readings if reading.convention in conventions]
        if not others or len(shown) == 1:
            return shown[0] if shown else first
        differ = f"{first.sql} <> {others[0].sql}"
        if doubt := self._ask(f"SELECT line, @ FROM temp.cells WHERE {differ} LIMIT 1"):
            raise InputError(
                f"{where}, line {doubt[0]}: '{doubt[1]}' in the column '{self.title}' can be read "
                f"with {first.convention} or with {others[0].convention}. "
                f"Save it {_FIXES[first.kind]}."
            )
        return first

    def _mixes_units(self) -> bool:
        """$5 and €6 must not add up to 11, nor 12% and 0.15 to 12.15."""
        sign = f"nullif(regexp_extract(@, '{_SIGNS}'), '')"
        is_share = r"regexp_full_match(@, '-?0?[.,]\d*[1-9]\d*')"
        mixed = f"count(DISTINCT {sign}) > 1 OR (bool_or('%' IN @) AND bool_or({is_share}))"
        return bool(self._ask(f"SELECT {mixed} FROM temp.cells")[0])

    def _type(self, reading: Reading) -> str | None:
        values = f"(SELECT {reading.sql} AS v FROM {self._distinct('')})"
        if reading.kind == "time":
            return "DATE" if self._ask(f"SELECT bool_and(v = v::DATE) FROM {values}")[0] else None
        if reading.kind != "number":
            return None
        scale, is_float = self._ask(
            "SELECT max(length(rtrim(split_part(v, '.', 2), '0'))), "
            f"bool_or(v ILIKE '%e%' OR abs(v::DOUBLE) >= 9e18) FROM {values}"
        )
        if is_float or scale > _MAX_SCALE:
            return "DOUBLE"
        return f"DECIMAL(38, {scale})" if scale else "BIGINT"

    def _fitting(self, readings: list[Reading], limit: str) -> list[Reading]:
        tests = ", ".join(f"bool_and({reading.sql} IS NOT NULL)" for reading in readings)
        fits = self._ask(f"SELECT {tests} FROM {self._distinct(limit)}")
        return [reading for reading, fit in zip(readings, fits, strict=True) if fit]

    def _distinct(self, limit: str) -> str:
        return f"(SELECT DISTINCT @ FROM (SELECT @ FROM temp.cells WHERE NOT {_MISSING} {limit}))"

    def _ask(self, sql: str) -> Any:
        return self._connection.execute(sql.replace("@", self._name)).fetchone()
