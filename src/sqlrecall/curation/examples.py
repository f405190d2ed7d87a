"""The examples of one database: add, look through, correct, check, import and export."""

from __future__ import annotations

import builtins
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlrecall.curation.arguments import as_path, check_choice, check_optional_text
from sqlrecall.curation.checking import BROKEN, Checker
from sqlrecall.curation.progress import Progress, tracked
from sqlrecall.curation.report import ImportReport, Rejection, Report
from sqlrecall.database import Database
from sqlrecall.errors import InputError, QueryError
from sqlrecall.library import Library
from sqlrecall.library.questions import compete, question_key, same_question
from sqlrecall.question.linking import Linker
from sqlrecall.recall.knowledge import Knowledge
from sqlrecall.settings import Settings
from sqlrecall.types import Example, Source

if TYPE_CHECKING:
    from sqlrecall.curation.formats import Contents
    from sqlrecall.models import Models


class Examples:
    def __init__(
        self,
        library: Library,
        database: Database,
        linker: Linker,
        settings: Settings,
        models: Models,
    ) -> None:
        self._library = library
        self._database = database
        self._settings = settings
        self._models = models
        self._linker = linker

    def __len__(self) -> int:
        return len(self._library.examples(self._database.name))

    def __iter__(self) -> Iterator[Example]:
        return iter(self._library.examples(self._database.name))

    def add(
        self, question: str, sql: str, *, source: Source = "confirmed", author: str | None = None
    ) -> Example:
        """Check an example and store it. The same question again replaces its SQL."""
        example = Example(question, sql, "", self._database.dialect, source, author=author)
        return self._library.put([self._checker().admit(example)])[0]

    def add_many(
        self,
        examples: Iterable[Example | tuple[str, str]],
        on_progress: Progress | None = None,
        dry_run: bool = False,
    ) -> Report:
        """Check each example or (question, SQL) pair, then store all that pass at once."""
        if not isinstance(examples, Iterable):
            raise InputError(f"Give a list of examples, not {type(examples).__name__}.")
        given, report = list(map(self._as_example, examples)), Report()
        checker = self._checker()
        for position, example in enumerate(tracked(given, on_progress)):
            try:
                report.added.append(checker.admit(example))
            except (InputError, QueryError) as error:
                report.rejected.append(Rejection(position, example, str(error)))
        if not dry_run:
            report.added = self._library.put(report.added)
        return report

    def list(
        self, search: str | None = None, source: Source | None = None
    ) -> builtins.list[Example]:
        """Oldest first. Every word of `search` must be in the question or the SQL."""
        check_optional_text(search=search)
        if source is not None:
            check_choice(source, Source, "The source")
        words = (search or "").casefold().split()
        return [
            example
            for example in self
            if source in (None, example.source)
            and all(word in f"{example.question} {example.sql}".casefold() for word in words)
        ]

    def get(self, id: int) -> Example:
        example = self._library.example(id) if isinstance(id, int) else None
        if example is None or example.database != self._database.name:
            raise InputError(f"There is no example {id!r} for '{self._database.name}'.")
        return example

    def edit(self, id: int, question: str | None = None, sql: str | None = None) -> Example:
        """Change the question or the SQL. It keeps its id and source, and loses its flag."""
        old = self.get(id)
        new = replace(old, question=old.question if question is None else question, flag=None)
        if sql is not None:
            new = replace(new, sql=sql, dialect=self._database.dialect)
        new = self._checker().admit(new)
        if new.question != old.question:
            for other in self:
                if other.id != id and compete(new, other):
                    raise InputError(f"Example {other.id} already asks that. Edit or remove it.")
        return self._revise(old, new)

    def confirm(self, id: int) -> Example:
        """Vouch for a proposed, generated or flagged example. It replaces any of its question."""
        old = self.get(id)
        return self._revise(old, self._checker().admit(replace(old, source="confirmed", flag=None)))

    def displaced_by(self, examples: Iterable[Example]) -> dict[int, Example]:
        """The confirmed example that confirming a proposal would replace, by the proposal's id."""
        proposals = defaultdict(builtins.list)
        for example in examples:
            if example.source == "proposed":
                proposals[question_key(example)].append(example)
        return {
            proposal.id: held
            for held in (self.list(source="confirmed") if proposals else ())
            for proposal in proposals.get(question_key(held), ())
            if same_question(proposal, held)
        }

    def remove(self, id: int) -> Example:
        return self.remove_many([id])[0]

    def remove_many(self, ids: Iterable[int]) -> builtins.list[Example]:
        """Remove all or, if an id is wrong, none."""
        if not isinstance(ids, Iterable):
            raise InputError(f"Give a list of ids, not {type(ids).__name__}.")
        examples = {example.id: example for example in map(self.get, ids)}
        self._library.remove(examples)
        return list(examples.values())

    def restore(self, example: Example) -> Example:
        """Undo a removal. An example that no longer passes its check comes back flagged."""
        if not isinstance(example, Example):
            raise InputError(f"Give the example that remove() gave, not {type(example).__name__}.")
        restored = self._checker().admit(replace(example, flag=example.flag or BROKEN))
        return self._library.put([restored])[0]

    def check(self, on_progress: Progress | None = None) -> builtins.list[Example]:
        """Check all against the schema as it is now, and return those that are flagged."""
        checker = self._checker()
        pairs = ((old, checker.recheck(old)) for old in tracked(list(self), on_progress))
        self._library.revise([(old, new) for old, new in pairs if new != old])
        return [example for example in self if example.flag]

    def generate(self, count: int | None = None, on_progress: Progress | None = None) -> Report:
        """Write examples from the schema, keys and values, and keep those that run."""
        from sqlrecall.curation.generate import generate_examples

        knowledge = Knowledge(self._library, self._database)
        tried = generate_examples(self._database, knowledge, count, on_progress)
        stored = self.add_many(tried.added)
        # Where a person has confirmed the same question, that example stays.
        added = [example for example in stored.added if example.source == "generated"]
        return Report(added, stored.rejected + tried.rejected)

    def import_file(
        self,
        path: str | Path,
        *,
        name: str | None = None,
        question_column: str | int | None = None,
        sql_column: str | int | None = None,
        dialect: str | None = None,
        from_database: str | None = None,
        dry_run: bool = False,
        on_progress: Progress | None = None,
    ) -> ImportReport:
        """Import a file of any known format, or a folder. `name` stands for it in messages."""
        from sqlrecall.curation.formats import Hints, read_file

        check_optional_text(name=name, dialect=dialect, from_database=from_database)
        question, sql = (None if c is None else str(c) for c in (question_column, sql_column))
        hints = Hints(question, sql, dialect)
        contents = read_file(as_path(path), hints, self._database.dialect, name)
        return self.import_contents(contents, from_database, dry_run, on_progress)

    def import_contents(
        self,
        contents: Contents,
        from_database: str | None = None,
        dry_run: bool = False,
        on_progress: Progress | None = None,
    ) -> ImportReport:
        from sqlrecall.curation.importing import Import

        model = self._models.writer
        job = Import(self._library, self._database, self._checker(), model, dry_run)
        return job.run(contents, from_database, on_progress)

    def export(
        self,
        path: str | Path | None = None,
        *,
        format: str | None = None,
        all_databases: bool = False,
    ) -> str:
        """Write the examples and notes to a file or, with no path, return them as text."""
        from sqlrecall.curation.exporting import export

        path = None if path is None else as_path(path)
        if path and path.resolve() == Path(self._settings.db or "").resolve():
            raise InputError(f"{path} is the database itself, and was left as it is.")
        names = self._library.databases() if all_databases else [self._database.name]
        return export(self._library, names, path, format)

    def _checker(self) -> Checker:
        return Checker(self._database, self._linker)

    def _as_example(self, given: Any) -> Example:
        match given:
            case Example():
                return given
            case (question, sql) | {"question": question, "sql": sql}:
                return Example(question, sql, dialect=self._database.dialect)
        raise InputError(f"An example is a (question, SQL) pair, not {type(given).__name__}.")

    def _revise(self, old: Example, new: Example) -> Example:
        if revised := self._library.revise([(old, new)]):
            return revised[0]
        raise InputError(f"Someone else has just changed example {old.id}. Look at it again.")
