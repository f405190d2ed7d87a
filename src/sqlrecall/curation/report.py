"""What came of adding many examples."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sqlrecall.curation.arguments import as_path
from sqlrecall.types import Example, Note

if TYPE_CHECKING:
    from sqlrecall.curation.formats import Entry


@dataclass(frozen=True)
class Rejection:
    position: int  # in what was given, from 0
    example: Example
    reason: str


@dataclass
class Report:
    added: list[Example] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)


@dataclass(frozen=True)
class RejectedRow:
    place: str  # such as "line 7"
    item: Example | Note
    reason: str
    original: str = ""  # the row's text, if it could not be read
    evidence: str = ""

    @property
    def question(self) -> str:
        """Or else what best shows a person which row this is."""
        if isinstance(self.item, Note):
            return self.item.subject or self.item.text
        return self.item.question or self.item.sql or self.original


@dataclass
class ImportReport:
    dry_run: bool = False
    added: list[Example] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    rejected: list[RejectedRow] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # by what they were, in the plural
    replaced: list[Example] = field(default_factory=list)  # as they were, with their former SQL
    filed_under: str | None = None  # the file's name for the database, if it is another

    def reject(self, entries: Iterable["Entry"], reason: str) -> None:
        self.rejected += [
            RejectedRow(e.place, e.item, e.problem or reason, e.original, e.evidence)
            for e in entries
        ]

    def extend(self, other: "ImportReport") -> None:
        self.added += other.added
        self.notes += other.notes
        self.rejected += other.rejected
        self.skipped += other.skipped
        self.replaced += other.replaced

    def summary(self) -> str:
        what = counted(len(self.added), "example")
        if self.notes:
            what += f" and {counted(len(self.notes), 'note')}"
        if self.filed_under:
            what += f", which the file has under the database '{self.filed_under}'"
        lines = [f"{'Would import' if self.dry_run else 'Imported'} {what}."]
        counts = {
            "With new SQL for a question already in the library": len(self.replaced),
            "Proposed, and waiting for review": sum(e.source == "proposed" for e in self.added),
            "Flagged": sum(example.flag is not None for example in self.added),
            **{f"Skipped {kind}": count for kind, count in self.skipped.items()},
            "Rejected": len(self.rejected),
        }
        return "\n".join(lines + [f"{label}: {n:,}" for label, n in counts.items() if n])

    def save_rejected(self, path: str | Path) -> None:
        """Write the rejected rows, with their places and reasons, to be mended and imported."""
        from sqlrecall.curation.formats.writing import as_row, encode, format_of, write_whole

        path, rows = as_path(path), []
        for row in self.rejected:
            more = {
                name: getattr(row, name) for name in ("evidence", "place", "reason", "original")
            }
            rows.append(as_row(row.item) | {name: text for name, text in more.items() if text})
        write_whole(path, encode(rows, format_of(path, None)))


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
