"""The steps from a question to an answer, in order."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from threading import Event
from typing import Any, Self

from sqlrecall.answer import Answer
from sqlrecall.curation.examples import Examples
from sqlrecall.curation.notes import Notes
from sqlrecall.database import Database, open_database
from sqlrecall.database.notices import Notice
from sqlrecall.database.results import Result
from sqlrecall.errors import DeclinedError, SettingsError
from sqlrecall.generation.decline import Decliner
from sqlrecall.generation.writer import Writer, Written
from sqlrecall.library import Library, open_library
from sqlrecall.models import Models
from sqlrecall.question.followups import complete_follow_up
from sqlrecall.question.linking import Linker
from sqlrecall.question.words import clean_question
from sqlrecall.recall.knowledge import Knowledge
from sqlrecall.recall.recaller import Recaller
from sqlrecall.reuse import Reuser
from sqlrecall.settings import Settings, load_settings
from sqlrecall.types import Analysis, Draft, Example, Linked, Recalled, Step, Trace

Turn = AbstractContextManager[object]
NO_QUEUE: Turn = nullcontext()
NO_MODEL = "No confirmed example asks this, and there is no model to write a query."


def connect(db: str | Path | None = None, **settings: Any) -> "Assistant":
    """Open a database for questions. Any setting can be given as a keyword argument."""
    return Assistant(load_settings(db=db, **settings))


class Assistant:
    """One database, its library and its models. Threads can share it."""

    def __init__(self, settings: Settings, sibling: "Assistant | None" = None) -> None:
        """With a `sibling`, use its library, index and models, which stay its own to close."""
        if settings.db is None:
            raise SettingsError("No database is set. Give --db, or run: sqlrecall init DATABASE")
        self.settings = settings
        self._sibling = sibling
        self.models: Models = sibling.models if sibling else Models(settings)
        self.database: Database = open_database(settings)
        self.library: Library = (
            sibling.library
            if sibling
            else open_library(settings.library_for(self.database.name), settings)
        )
        self.recaller: Recaller = (
            sibling.recaller if sibling else Recaller(self.library, self.models, settings)
        )
        self.knowledge = Knowledge(self.library, self.database)
        self.linker = Linker(self.database, self.knowledge.graph)
        self.examples = Examples(self.library, self.database, self.linker, settings, self.models)
        self.notes = Notes(self.library, self.database, self.knowledge)
        self._reuser = Reuser(self.library, self.database)
        self._decliner = Decliner(self.library, self.database, self.knowledge, settings)
        self._writer = Writer(self.database, self.knowledge, self.linker, settings)

    def ask(
        self,
        question: str,
        *,
        after: Answer | str | None = None,
        on_step: Callable[[Step], None] | None = None,
        cancel: Event | None = None,
        model_turn: Turn = NO_QUEUE,
    ) -> Answer:
        """Answer a question. Give the last answer, or its question, as `after` for a follow-up.

        `model_turn` is held only while a model is needed, so a caller can queue just those.
        """
        trace = Trace(on_step, cancel)
        linked = self._read(question, after, trace)
        draft = self._draft(linked, trace, execute=True, turn=model_turn)
        if draft.sql is None:
            return Answer.of(linked.question, draft, trace)
        with trace.step("draft", origin=draft.origin, sql=draft.sql):
            pass  # listeners learn the SQL before it runs, and so also when it fails
        with trace.step("run"):
            tried = draft.result if isinstance(draft, Written) else None
            result = tried or self.database.run(draft.sql, cancel=cancel)
        return Answer.of(linked.question, draft, trace, result)

    def draft(self, question: str, *, after: Answer | str | None = None) -> Answer:
        """An answer without rows: its SQL is checked and never executed."""
        trace = Trace()
        linked = self._read(question, after, trace)
        return Answer.of(linked.question, self._draft(linked, trace, execute=False), trace)

    def reusable(self, question: str) -> Answer | None:
        """The draft that a confirmed example gives for a question, if any. No model is asked."""
        trace = Trace()
        linked = self._read(question, None, trace)
        draft = self._reuser.find(linked, trace)
        return Answer.of(linked.question, draft, trace) if draft else None

    def to_sql(self, question: str) -> str:
        answer = self.draft(question)
        if answer.sql is None:
            raise DeclinedError(answer.reason)
        return answer.sql

    def recall(self, question: str) -> list[Recalled]:
        return self.analyse(question)[1]

    def analyse(
        self, question: str, *, cancel: Event | None = None, model_turn: Turn = NO_QUEUE
    ) -> tuple[Analysis, list[Recalled]]:
        """A question's skeletons and keywords, and the examples that they recall."""
        trace = Trace(cancel=cancel)
        linked = self._read(question, None, trace)
        with model_turn if self.settings.analyzer == "model" else NO_QUEUE:
            return self._recall(linked, trace)

    def may_show(self, example: Example) -> bool:
        """Not if it may name something that was excluded after the example was saved."""
        database = self.database
        return example.database != database.name or database.may_show(example.sql, example.dialect)

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.database.notices

    def run(self, sql: str) -> Result:
        return self.database.run(sql)

    def _read(self, question: str, after: Answer | str | None, trace: Trace) -> Linked:
        question = clean_question(question)
        if earlier := (after.question if isinstance(after, Answer) else after):
            question = complete_follow_up(question, clean_question(earlier), self.linker, trace)
        with trace.step("link") as step:
            linked = self.linker.link(question)
            step.details.update(question=question, tables=list(linked.tables))
        return linked

    def _draft(self, linked: Linked, trace: Trace, execute: bool, turn: Turn = NO_QUEUE) -> Draft:
        if self.settings.reuse and (reused := self._reuser.find(linked, trace)):
            return reused
        if declined := self._decliner.decline(linked, trace):
            return declined
        if self.models.writer is None:
            return Draft("declined", reason=NO_MODEL)
        with turn:
            analysis, examples = self._recall(linked, trace)
            return self._writer.write(self.models.writer, analysis, examples, trace, execute)

    def _recall(self, linked: Linked, trace: Trace) -> tuple[Analysis, list[Recalled]]:
        self.examples.update_outlines()
        analysis = self.recaller.analyse(linked, self.database.name, trace)
        return analysis, self.recaller.recall(analysis, self.database.name, trace, self.may_show)

    def close(self) -> None:
        self.database.close()
        if not self._sibling:
            self.recaller.close()
            self.library.close()
            self.models.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
