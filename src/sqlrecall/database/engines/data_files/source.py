"""A sheet on its way to becoming a table, and what its reader must be told."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sqlrecall.database.notices import Notice
from sqlrecall.database.tabular import Row

# No result can be the worse for these two, so they are no warnings.
TITLE, REPEAT = "left out as a title", "left out as a repeat of the header"
_LINES_NAMED = 5


@dataclass
class Source:
    name: str  # of its table
    path: Path
    where: str  # for messages
    separator: str = ""  # none in a workbook
    rows: Iterable[Row] = ()
    may_quote: bool = True  # whether an error may show a value, which could be an excluded one
    # The lines that each remark is true of. Only their numbers are told, never their cells.
    remarks: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def notices(self) -> Iterator[Notice]:
        for remark, lines in self.remarks.items():
            if not lines:
                continue
            named = ", ".join(map(str, sorted(lines)[:_LINES_NAMED]))
            more = f" and {len(lines) - _LINES_NAMED:,} more" if lines[_LINES_NAMED:] else ""
            text = f"{self.where}, line{'s' * (len(lines) > 1)} {named}{more}: {remark}."
            yield Notice(self.name, None, text, warns=remark not in (TITLE, REPEAT))
