"""The ways in which people spell numbers and dates, as DuckDB expressions of the cell `@`."""

from dataclasses import dataclass

SIGNS = r"\p{Sc}|R\$|US\$|USD|EUR|GBP|CNY|RMB|CHF|元|%"
# Drops a currency or percent sign, and writes the accountants' (5) and 5- as -5.
_BARE = (
    rf"regexp_replace(regexp_replace(translate(@, '−０１２３４５６７８９．', '-0123456789.'), "
    rf"'[\s\pZ]*({SIGNS})[\s\pZ]*', ''), '^\((.*)\)$|^(.*)-$', '-\1\2')"
)
_CLOCKS = ("", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p")
_PLAIN_DATES = {
    r"\d{4}\D": ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"),
    r"\d\d?\.\d\d?\.\d{4}": ("%d.%m.%Y",),
    r"\d\d?[ -]\pL": ("%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y"),
    r"\pL+ \d\d?, \d{4}": ("%b %d, %Y", "%B %d, %Y"),
}


@dataclass(frozen=True)
class CellFormat:
    convention: str
    sql: str  # NULL where the cell does not fit

    def __str__(self) -> str:
        return self.convention

    def of(self, cell: str) -> str:
        return self.sql.replace("@", cell)


def _number(convention: str, mark: str, groups: str) -> CellFormat:
    groups += r"\pZ''’"
    # A leading zero or plus, or more digits than an integer holds, marks a code.
    whole = rf"(0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}([{groups}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}\.\d+)"
    fraction = rf"[{mark}]\d+"
    shape = rf"-?({whole}({fraction})?|{fraction})([eE][-+]\d\d?)?|\+\d{{1,6}}({fraction})?"
    digits = f"replace(regexp_replace({_BARE}, '[{groups}]', '', 'g'), ',', '.')"
    # Most cells are plain in this spelling or in the other, and need none of the slow rewriting.
    plain = r"(?i)-?inf(inity)?|-?(0|[1-9]\d{0,17})" + (r"(\.\d+)?" if mark == "." else "")
    return CellFormat(
        convention,
        f"CASE WHEN regexp_full_match(@, '{plain}') THEN @ "
        rf"WHEN regexp_full_match(@, '-?\d+[{groups[0]}]\d\d?') THEN NULL "
        f"WHEN regexp_full_match({_BARE}, '{shape}') THEN {digits} END",
    )


def _date(convention: str, start: str) -> CellFormat:
    ordered = tuple(f"{start}/%{year}".replace("/", mark) for mark in "/-" for year in "yY")
    shapes = _PLAIN_DATES | {r"\d\d?[-/]\d\d?[-/](\d\d|\d{4})( |$)": ordered}
    cases = (
        rf"WHEN regexp_matches(@, '^{shape}') THEN try_strptime("
        rf"regexp_replace(@, '(\d)T(\d)', '\1 \2'), {[d + c for d in dates for c in _CLOCKS]})"
        for shape, dates in shapes.items()
    )
    return CellFormat(convention, f"CASE {' '.join(cases)} END")


NUMBERS = (_number("a decimal point", ".", ","), _number("a decimal comma", ",", "."))
DATES = (_date("the day first", "%d/%m"), _date("the month first", "%m/%d"))
_ZONED = r"regexp_matches(@, ':\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)$')"
KINDS = {
    "number": NUMBERS,
    "date": DATES,
    "time with a zone": (CellFormat("", f"IF({_ZONED}, TRY_CAST(@ AS TIMESTAMPTZ), NULL)"),),
    "truth value": (CellFormat("", "IF(lower(@) IN ('true', 'false'), lower(@) = 'true', NULL)"),),
}
