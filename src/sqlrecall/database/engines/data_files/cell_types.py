"""Gives each column of the table `cells` the type of most of its cells, and tells of the rest."""

from typing import Any

from sqlrecall.database.engines.data_files.readings import KINDS, NUMBERS, SIGNS, Reading
from sqlrecall.database.engines.data_files.source import Source
from sqlrecall.database.notices import Notice
from sqlrecall.errors import InputError

_SAMPLE_ROWS = 500
_MAX_SCALE = 9  # numbers with more decimals are measurements, not amounts
_MISSING = r"regexp_full_match(@, '(?i)n[./]?a\.?|null|none|nan|tb[acd]|[-–—?.]+|\\N|#\S+[!?A]')"
_CODE = r"regexp_full_match(@, '[\pL\d+][\pL\d_/.,-]*') AND regexp_matches(@, '\d')"
# Numbers that have only one reading, and need none of the slow rewriting.
_PLAIN = r"regexp_full_match(@, '-?(0|[1-9]\d{0,17})(\.(\d\d?|\d{4,}))?')"
_SIGN = f"regexp_extract(@, '{SIGNS}')"
_SHORT_YEAR = r"regexp_matches(@, '^\d\d?[-/]\w+[-/]\d\d( |$)')"
_YEAR_FIRST = r"regexp_matches(@, '^\d\d[-/](0[1-9]|1[0-2])[-/]([0-2]\d|3[01])( |$)')"


class Column:
    def __init__(self, connection: Any, source: Source, cell: str, title: str) -> None:
        self._connection, self._source, self._cell, self.title = connection, source, cell, title
        self.notices: list[Notice] = []
        self.is_empty, has_digits = self._ask(
            r"SELECT count(@) = 0, bool_or(regexp_matches(@, '[\d０-９]')) FROM temp.cells"
        )
        # Most kinds fit none of the first cells, and need not be tried on the rest.
        sample = f"(SELECT @ FROM temp.cells WHERE NOT {_MISSING} LIMIT {_SAMPLE_ROWS})"
        fits = {}
        for kind in KINDS if has_digits else ["truth value"]:
            counts = f"SELECT count({_either(KINDS[kind])}), count(*) FROM {sample}"
            fits[kind], size = self._ask(counts)
            if 2 * fits[kind] > size:
                break
        self._kind = max(fits, key=fits.__getitem__)
        self._odd = f"@ IS NOT NULL AND {_either(KINDS[self._kind])} IS NULL"
        self._has_odd = True
        self.readings = self._readings() if fits[self._kind] else []

    def typed(self, conventions: set[str]) -> str:
        """The column's value. `conventions` are those that the sheet's other columns prove."""
        if not self.readings:
            return self._cell
        shown = [reading for reading in self.readings if reading.convention in conventions]
        reading, *rivals = shown if len(shown) == 1 else self.readings
        for rival in rivals:
            doubt = f"can be read with {reading.convention} or with {rival.convention}"
            self._refuse(f"{reading.sql} <> {rival.sql}", doubt)
        if self._has_odd:
            self._tell(self._odd, f"is not a {self._kind}, and was read as NULL", counted=True)
        cast = {"number": self._as_number, "date": self._as_date}.get(self._kind)
        return (cast(reading.sql) if cast else reading.sql).replace("@", self._cell)

    def _readings(self) -> list[Reading]:
        """Those that fit every cell of the column's kind. With none, the column is text."""
        readings = KINDS[self._kind]
        if self._kind == "number" and not self._ask(f"FROM temp.cells WHERE NOT {_PLAIN} LIMIT 1"):
            self._has_odd = False
            has_point = self._ask("FROM temp.cells WHERE '.' IN @ LIMIT 1")
            return [Reading(readings[0].convention if has_point else "", "@")]
        values = ", ".join(f"{reading.sql} AS v{n}" for n, reading in enumerate(readings))
        cells = f"(SELECT @, count(*) AS n, {values} FROM temp.cells WHERE @ <> '' GROUP BY @)"
        fits = f"coalesce(v0, v{len(readings) - 1}) IS NOT NULL"
        tests = ["true", fits, _MISSING, *(f"v{n} IS NOT NULL" for n in range(len(readings)))]
        sums = ", ".join(f"coalesce(sum(n) FILTER ({test}), 0)" for test in tests)
        filled, fitting, missing, *counts = self._ask(f"SELECT {sums} FROM {cells}")
        self._has_odd, others = fitting < filled, filled - fitting - missing
        is_number = self._kind == "number"
        if others and self._kind == "truth value":
            return []
        if others >= fitting or (is_number and others and self._first(f"{self._odd} AND {_CODE}")):
            if 3 * fitting >= others:  # 007 is plainly a code, but 12b may be a slip among amounts
                slip = f"{self._odd} AND NOT {_MISSING} AND NOT regexp_full_match(@, '[+0-9]+')"
                self._stay_text(slip, f"is not a {self._kind}")
            return []
        if is_number and self._mixes_units():
            return []
        if fitting not in counts:
            minor, major = readings if counts[0] < counts[1] else reversed(readings)
            clash = f"has {minor.convention}, but others have {major.convention}"
            self._refuse(f"{minor.sql} IS NOT NULL AND {major.sql} IS NULL", clash)
        return [reading for reading, n in zip(readings, counts, strict=True) if n == fitting]

    def _mixes_units(self) -> bool:
        """$5 and €6 must not add up to 11, nor 12% and 15 to 15.12."""
        signed = f"IF({_SIGN} = '', false, NOT ({self._odd}))"
        [sign] = self._ask(f"SELECT {_SIGN} FROM temp.cells WHERE {signed} LIMIT 1") or [""]
        if not sign:
            return False
        bare = f"abs({_either(NUMBERS)}::DOUBLE) > 1" if sign == "%" else "false"
        other = f"NOT ({self._odd}) AND IF({_SIGN} = '', {bare}, {_SIGN} <> '{sign}')"
        return self._stay_text(other, f"is not in {sign}, as others are")

    def _as_number(self, value: str) -> str:
        scale, is_float, has_percent, has_tenths = self._ask(
            "SELECT max(length(rtrim(split_part(v, '.', 2), '0'))), "
            "bool_or(v ILIKE '%e%' OR abs(v::DOUBLE) >= 9e18), bool_or('%' IN @), "
            r"bool_or(regexp_full_match(@, '\d+\.[1-9]')) "
            f"FROM (SELECT @, {value} AS v FROM temp.cells GROUP BY @) WHERE v IS NOT NULL"
        )
        if has_tenths:  # a program pads all of a column's numbers with zeros, or none
            lost = "was read as a number, which drops its last zero. For a code, add a letter"
            self._tell(r"regexp_full_match(@, '\d+\.[1-9]\d?0')", lost)
        exact = f"DECIMAL(38, {scale})" if scale else "BIGINT"
        value = f"CAST({value} AS {'DOUBLE' if is_float or scale > _MAX_SCALE else exact})"
        if has_percent:
            self._tell("'%' IN @", "was read as a fraction of 1, as in Excel", warns=False)
        return f"{value} * IF('%' IN @, 0.01, 1)" if has_percent else value

    def _as_date(self, value: str) -> str:
        ahead = f"{_SHORT_YEAR} AND {value} > current_localtimestamp() + INTERVAL 1 YEAR"
        self._refuse(ahead, "can be in the last century or in this one")
        # In 24/01/15 and 24/02/16, the part that changes least is more likely the year.
        if self._ask(
            f"SELECT 1 FROM (SELECT DISTINCT @ FROM temp.cells WHERE NOT {_MISSING}) "
            f"HAVING bool_and({_YEAR_FIRST}) AND count(DISTINCT @[:2]) < count(DISTINCT @[7:8])"
        ):
            self._refuse(_YEAR_FIRST, "can be read with the year first or with the year last")
        has_time = self._first(f"({value})::TIME > TIME '00:00'")
        return value if has_time else f"({value})::DATE"

    def _stay_text(self, test: str, why: str) -> bool:
        return self._tell(test, f"{why}, so the column is text and sorts as text")

    def _tell(self, test: str, what: str, *, warns: bool = True, counted: bool = False) -> bool:
        if found := self._first(test):
            more = f", as {found[2] - 1:,} more were" if counted and found[2] > 1 else ""
            text = f"{self._place(found)} {what}{more}."
            self.notices.append(Notice(self._source.name, self.title, text, warns))
        return bool(found)

    def _refuse(self, test: str, why: str) -> None:
        if found := self._first(test):
            fix = "as YYYY-MM-DD" if self._kind == "date" else "with no separator but a point"
            place = self._place(found, self._source.may_quote)
            raise InputError(f"{place} {why}. Save the column {fix}.")

    def _place(self, found: Any, quoted: bool = True) -> str:
        cell = f"'{found[1][:40]}' in the column '{self.title}'"
        unquoted = f"cell {int(self._cell[1:]) + 1}"
        return f"{self._source.where}, line {found[0]}: {cell if quoted else unquoted}"

    def _first(self, test: str) -> Any:
        """The line and text of the first cell that passes a test, and how many do; or None."""
        cells = "(SELECT @, min(line) AS line, count(*) AS n FROM temp.cells GROUP BY @)"
        # The limit keeps DuckDB from testing each row before it groups them.
        return self._ask(
            f"SELECT min(line), arg_min(@, line), sum(n) FROM (FROM {cells} LIMIT {1 << 40}) "
            f"WHERE {test} HAVING count(*) > 0"
        )

    def _ask(self, sql: str) -> Any:
        return self._connection.execute(sql.replace("@", self._cell)).fetchone()


def _either(readings: tuple[Reading, ...]) -> str:
    return f"coalesce({', '.join(reading.sql for reading in readings)})"
