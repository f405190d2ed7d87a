"""Decline, with no model call, requests to change data and what the database does not hold."""

import re
from collections.abc import Mapping, Sequence
from threading import Lock

from sqlrecall.database import Database
from sqlrecall.generation.change_requests import asks_for_change
from sqlrecall.generation.familiarity import Familiarity, words_of
from sqlrecall.library import Library
from sqlrecall.question.derived import Derived
from sqlrecall.question.vocabulary import FUNCTION_WORDS, PLACEHOLDERS, SYNONYMS
from sqlrecall.question.words import Word, fold, has_chinese, is_common, name_words, stem
from sqlrecall.recall.knowledge import Knowledge
from sqlrecall.settings import Settings
from sqlrecall.sql.catalog import Catalog, Table
from sqlrecall.types import Draft, Example, Linked, Note, Place, Trace

# Each in English and in Chinese.
READ_ONLY = (
    "This asks to change the database, and sqlrecall only reads.",
    "这是修改数据库的请求，而 sqlrecall 只读取数据。",
)
NOT_HELD = (
    "Nothing in this database's names, values, notes or examples matches {}. "
    "If it holds that under another name, ask with that name, or add a note that explains it.",
    "这个数据库的表名、列名、数据、备注和示例中都没有与 {} 对应的内容。"
    "如果它有别的叫法，请用那个名称提问，或添加一条备注来说明。",
)
# What is worked out from other columns needs no column of its own, so the model decides.
_DERIVABLE_WORDS = (
    "revenue profit turnover margin income earnings churn growth trend retention bestseller seller "
    "expense expenditure performance conversion database schema column "
    "sale purchase spender spending buyer shopper salesperson salespeople boss "
    "收入 营收 销售 销售额 营业额 利润 销量 增长 趋势 业绩 赚 卖 花 数据库 表"
)
_DERIVABLE = frozenset(map(stem, _DERIVABLE_WORDS.split()))
_READABLE = 0.6  # the share of tables that must be named in the question's language
_NAMED_IN_REASON = 5


class _Vocabulary:
    """The words of the schema, its comments and the notes."""

    def __init__(self, catalog: Catalog, notes: list[Note]) -> None:
        texts = [text for table in catalog.tables for text in _texts(table)]
        texts += [text for note in notes for text in (note.subject, note.text)]
        self.stems = {word for text in set(texts) for word in name_words(text)}
        # "input" of inputevents
        self.stems |= {word[:end] for word in self.stems for end in range(5, len(word) - 3)}
        for group in SYNONYMS:
            if self.stems & (stems := set(map(stem, group))):
                self.stems |= stems
        self._characters = {c for word in self.stems if has_chinese(word) for c in word}
        self._tables = catalog.tables

    def knows(self, word: Word) -> bool:
        if word.stem in self.stems or word.stem in PLACEHOLDERS or word.stem in _DERIVABLE:
            return True
        # Chinese words of one meaning mostly share a character, as 售价 and 价格 do.
        return word.text.lower() in FUNCTION_WORDS or not self._characters.isdisjoint(word.text)

    def is_readable(self, chinese: bool) -> bool:
        """Whether the names are words of this language, and not codes or another language."""

        def is_word(text: str) -> bool:
            if chinese or has_chinese(text):
                return chinese and has_chinese(text)
            return any(len(word) > 3 and is_common(word) for word in name_words(text))

        readable = sum(any(map(is_word, _texts(table))) for table in self._tables)
        return readable >= _READABLE * len(self._tables)


def _texts(table: Table) -> list[str]:
    return [table.name, table.comment, *(t for c in table.columns for t in (c.name, c.comment))]


class Decliner:
    def __init__(
        self, library: Library, database: Database, knowledge: Knowledge, settings: Settings
    ) -> None:
        self._library = library
        self._database = database
        self._knowledge = knowledge
        self._settings = settings
        self._lock = Lock()
        self._vocabulary = Derived(_Vocabulary)
        self._stored_text = Derived(_as_text)
        self._tables_asked_about = Derived(self._read_examples)
        self._familiarity = {False: Familiarity(), True: Familiarity()}  # by has_chinese

    def decline(self, linked: Linked, trace: Trace) -> Draft | None:
        chinese = has_chinese(linked.question)
        with trace.step("screen") as step:
            if asks_for_change(linked):
                step.details["asks_for_change"] = True
                return Draft("declined", reason=READ_ONLY[chinese])
            if not (self._settings.decline and (words := self._not_held(linked))):
                return None
            step.details["not_held"] = words
        quoted = ", ".join(f"'{word}'" for word in words[:_NAMED_IN_REASON])
        return Draft("declined", reason=NOT_HELD[chinese].format(quoted))

    def _not_held(self, linked: Linked) -> list[str]:
        """The words to decline a question for; none if it may have an answer."""
        vocabulary = self._vocabulary(self._knowledge.catalog(), self._knowledge.notes())
        words = words_of(linked.skeleton)
        if all(map(vocabulary.knows, words)):
            return []
        chinese = has_chinese(linked.question)
        familiarity = self._familiarity[chinese]
        with self._lock:
            asked_about = self._tables_asked_about(self._library.examples(self._database.name))
            new = [
                word
                for word in words
                if not (vocabulary.knows(word) or familiarity.has(word))
                and not self._is_stored(word)
                and not familiarity.has_near(word)
            ]
            if not new:
                return []
            # The library speaks only for the tables that it has questions about.
            limit = familiarity.limit(vocabulary.knows) if asked_about >= {*linked.tables} else None
            if limit is not None:
                novelty = familiarity.novelty(
                    words, lambda w: vocabulary.knows(w) or not (w in new or familiarity.has(w))
                )
                is_foreign = novelty > limit
            else:
                is_foreign = self._names_nothing(linked, words, new)
                is_foreign = is_foreign and vocabulary.is_readable(chinese)
        named = [word for word in new if not is_common(word.text)] or new
        return list(dict.fromkeys(word.text for word in named)) if is_foreign else []

    def _names_nothing(self, linked: Linked, words: list[Word], new: list[Word]) -> bool:
        """Whether a question has a topic, and nothing in it can belong to this database."""
        topics = [w for w in words if w.stem not in PLACEHOLDERS and not is_common(w.text)]
        # A number may be a row's id, and so may a name where we have no values to look it up in.
        may_be_held = {"NUMBER"} if self._database.values() else {"NUMBER", "VALUE"}
        return (
            bool(topics)
            and all(word in new for word in topics)
            and may_be_held.isdisjoint(word.stem for word in words)
            and not any(link.targets for link in linked.links)
            and not self._knowledge.bearing_on(linked)
        )

    def _read_examples(self, examples: list[Example]) -> set[str]:
        confirmed = [example for example in examples if example.source == "confirmed"]
        for chinese, familiarity in self._familiarity.items():
            familiarity.update(e for e in confirmed if has_chinese(e.question) == chinese)
        return {table for example in confirmed for table in example.outline.tables}

    def _is_stored(self, word: Word) -> bool:
        """Whether the word is part of a stored value, as "lamp" is of "Desk Lamp"."""
        text = self._stored_text(self._database.values())
        if has_chinese(word.text):
            return word.text in text
        return any(f" {form} " in text for form in (fold(word.text), word.stem, f"{word.stem}s"))


def _as_text(values: Mapping[Place, Sequence[str]]) -> str:
    return re.sub(r"[\W_]+", " ", fold(f" {' '.join(map(' '.join, values.values()))} "))
