"""Puts questions to the current index of a library."""

from functools import lru_cache, partial

from sqlrecall.library import Library
from sqlrecall.question.derived import Derived
from sqlrecall.question.question import Analysis, Question
from sqlrecall.recall.meanings import Meaning, Meanings
from sqlrecall.recall.paths import recall_examples
from sqlrecall.recall.scope import Scope
from sqlrecall.recall.upkeep import Upkeep
from sqlrecall.recall.views import views_of
from sqlrecall.settings import Settings
from sqlrecall.types import Recalled

_MAX_SCOPES = 32

# A question is analysed and then recalled, and both steps look at it in the same ways.
_views_of = lru_cache(maxsize=16)(views_of)


class Search:
    def __init__(self, library: Library, settings: Settings) -> None:
        self._settings = settings
        self._upkeep = Upkeep(library)
        self._scopes = Derived(lambda index: lru_cache(_MAX_SCOPES)(partial(Scope, index)))
        self._meanings = Meanings(settings, library.index_dir) if settings.embedding_model else None

    def likely_skeletons(self, question: Question, database: str) -> tuple[tuple[str, float], ...]:
        views = _views_of(question.text, question.skeleton, question.keywords, question.hints)
        scope = self._scope(database)
        return scope.likely_skeletons(views, self._meaning(question.text, scope))

    def recall(self, analysis: Analysis, database: str) -> list[Recalled]:
        question, hints = analysis.question.text, analysis.question.hints
        views = _views_of(question, analysis.question_skeleton, analysis.keywords, hints)
        scope = self._scope(database)
        meaning = self._meaning(question, scope)
        return recall_examples(scope, analysis, views, meaning, self._settings)

    def warm(self) -> None:
        index = self._upkeep.warm()
        if self._meanings:
            self._meanings.warm(index)

    def close(self) -> None:
        self._upkeep.wait()
        if self._meanings:
            self._meanings.close()

    def _meaning(self, question: str, scope: Scope) -> Meaning | None:
        return self._meanings.of(question, scope.index) if self._meanings else None

    def _scope(self, database: str) -> Scope:
        return self._scopes(self._upkeep.index())(database)
