"""From what a file holds to what the library gains."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sqlrecall.curation.checking import Checker
from sqlrecall.curation.formats import Contents, Entry
from sqlrecall.curation.formats.contents import REPEATS
from sqlrecall.curation.logged import TRIVIAL, is_trivial, on_search_path
from sqlrecall.curation.notes import store_notes
from sqlrecall.curation.progress import Progress, tracked
from sqlrecall.curation.proposing import propose_question, team_language
from sqlrecall.curation.report import ImportReport
from sqlrecall.database import Database
from sqlrecall.errors import InputError, ModelError, QueryError
from sqlrecall.library import Library
from sqlrecall.library.questions import compete, question_key
from sqlrecall.models.base import Model
from sqlrecall.question.words import fold
from sqlrecall.types import Example, Note

MAX_PROPOSALS = 500  # in one import: each takes a model call, and then a person's time
_OF_A_KIND = 3  # proposals for queries that differ only in their values, as most in a log do
_UNASKED = "(to be proposed)"


class Import:
    """One import into one database. Nothing is written until every entry has been checked."""

    def __init__(
        self,
        library: Library,
        database: Database,
        checker: Checker,
        model: Model | None,
        dry_run: bool,
    ) -> None:
        self._library = library
        self._database = database
        self._checker = checker
        self._model = model
        self._report = ImportReport(dry_run)
        self._before = library.examples(database.name)
        self._known_sql = {example.sql for example in self._before}
        self._language = team_language(self._before, database.catalog)
        self._kinds = Counter(example.outline.sql_template for example in self._before)
        self._proposals = 0
        self._model_failure = "" if model else "there is no model to propose one."
        self._reasons: dict[int, str] = {}  # by the entry's position

    def run(
        self, contents: Contents, from_database: str | None, on_progress: Progress | None
    ) -> ImportReport:
        report = self._report
        report.skipped = contents.skipped.copy()
        entries = self._own_entries(contents, from_database)
        admitted: dict[int, Example] = {}
        for position, entry in enumerate(tracked(entries, on_progress)):
            if entry.problem:
                self._reasons[position] = entry.problem
            elif isinstance(entry.item, Example):
                try:
                    if example := self._admit(replace(entry.item, database=""), entry.search_path):
                        admitted[position] = example
                except (InputError, QueryError) as error:
                    self._reasons[position] = str(error)
        self._drop_repeats(admitted, entries)

        # Notes go first: a changed definition flags the examples that were written before it.
        self._store_notes(entries)
        self._store_evidence(entries)
        report.added = list(admitted.values())
        report.replaced = list(_replaced(self._before, report.added))
        if not report.dry_run:
            report.added = self._library.put(report.added)
        for position, reason in sorted(self._reasons.items()):
            report.reject([entries[position]], reason)
        return report

    def _own_entries(self, contents: Contents, wanted: str | None) -> list[Entry]:
        names, here = contents.databases(), self._database.name
        own = [name for name in names if fold(name) == fold(wanted or here)]
        if not wanted and len(set(map(fold, names))) == 1:
            own = names  # as when a copy of the database has another name
        if not own and (names or wanted):
            raise InputError(
                f"The file has no examples for '{wanted or here}'. Its databases are: "
                f"{_some(names) or 'unnamed'}. Choose one with --from-database, or import "
                "them all with --databases DIR."
            )
        if own and fold(own[0]) != fold(here):
            self._report.filed_under = own[0]
        entries = [entry for entry in contents.entries if entry.item.database in ("", *own)]
        if others := _some([name for name in names if name not in own]):
            skipped = f"entries of other databases ({others})"
            self._report.skipped[skipped] = len(contents.entries) - len(entries)
        return entries

    def _admit(self, example: Example, search_path: Sequence[str]) -> Example | None:
        dialect = example.dialect or self._database.dialect
        if not example.question and is_trivial(example.sql, dialect):
            self._report.skipped[TRIVIAL] += 1
            return None
        if search_path:
            sql = on_search_path(example.sql, search_path, dialect, self._database)
            example = replace(example, sql=sql)
        if example.question or not example.sql:
            admitted = self._checker.admit(example)
            self._known_sql.add(admitted.sql)
            return admitted
        example = self._checker.admit(replace(example, question=_UNASKED, source="proposed"))
        if example.sql in self._known_sql:
            self._report.skipped[REPEATS] += 1
            return None
        if self._kinds[example.outline.sql_template] >= _OF_A_KIND:
            self._report.skipped["queries that differ from others only in their values"] += 1
            return None
        if not self._report.dry_run or self._model_failure:
            example = self._checker.admit(replace(example, question=self._propose(example.sql)))
        self._known_sql.add(example.sql)
        self._kinds[example.outline.sql_template] += 1
        return example

    def _propose(self, sql: str) -> str:
        if self._model and not self._model_failure:
            self._proposals += 1
            if self._proposals == MAX_PROPOSALS:
                self._model_failure = f"one import proposes at most {MAX_PROPOSALS}."
            try:
                return propose_question(self._model, sql, self._language)
            except ModelError as error:  # the rest would wait for the same failure
                self._model_failure = f"the model failed: {error}"
        raise InputError(f"It has no question, and {self._model_failure}")

    def _drop_repeats(self, admitted: dict[int, Example], entries: Sequence[Entry]) -> None:
        """The last word on a question stands, as if the examples had been added one by one."""
        kept: dict[int, list[int]] = defaultdict(list)
        for position, example in reversed(list(admitted.items())):
            later = kept[question_key(example)]
            twin = next((at for at in later if _same_place(example, admitted[at])), None)
            if twin is None:
                later.append(position)
            elif admitted.pop(position).sql == admitted[twin].sql:
                self._report.skipped[REPEATS] += 1
            else:
                self._reasons[position] = (
                    f"The same question has other SQL at {entries[twin].place}, which was taken. "
                    "Import this row again only if it is the right one."
                )

    def _store_notes(self, entries: Sequence[Entry]) -> None:
        notes = {at: e.item for at, e in enumerate(entries) if isinstance(e.item, Note)}
        outcomes = store_notes(self._library, self._database, notes.values(), self._report.dry_run)
        for position, outcome in zip(notes, outcomes, strict=True):
            if isinstance(outcome, Note):
                self._report.notes.append(outcome)
            else:
                self._reasons[position] = str(outcome)

    def _store_evidence(self, entries: Sequence[Entry]) -> None:
        """What the examples that passed rest on becomes documentation, each text once."""
        texts = dict.fromkeys(
            entry.evidence
            for position, entry in enumerate(entries)
            if entry.evidence and entry.item.source == "confirmed" and position not in self._reasons
        )
        notes = [Note("documentation", "", text) for text in texts]
        for outcome in store_notes(self._library, self._database, notes, self._report.dry_run):
            if isinstance(outcome, Note):
                self._report.notes.append(outcome)
            else:
                self._report.skipped["'evidence' texts that a note cannot hold"] += 1


def import_notes(
    library: Library, database: Database, contents: Contents, dry_run: bool
) -> ImportReport:
    report = ImportReport(dry_run, skipped=contents.skipped.copy())
    notes = [(e, e.item) for e in contents.entries if isinstance(e.item, Note)]
    others = [e for e in contents.entries if not isinstance(e.item, Note)]
    report.reject(others, "It is not a note.")
    outcomes = store_notes(library, database, [note for _, note in notes], dry_run)
    for (entry, _), outcome in zip(notes, outcomes, strict=True):
        if isinstance(outcome, Note):
            report.notes.append(outcome)
        else:
            report.reject([entry], str(outcome))
    return report


def _same_place(first: Example, second: Example) -> bool:
    return first.source == second.source and compete(first, second)


def _replaced(stored: Iterable[Example], added: Iterable[Example]) -> Iterator[Example]:
    by_key = defaultdict(list)
    for old in stored:
        by_key[question_key(old)].append(old)
    for new in added if by_key else ():
        for old in by_key.get(question_key(new), ()):
            if old.sql != new.sql and _same_place(old, new):
                yield old


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(name[:60] for name in names[:5]) + more
