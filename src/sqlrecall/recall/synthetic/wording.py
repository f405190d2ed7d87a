"""The words that people use for a table or column."""

import re

from sqlrecall.question.languages.en.inflection import plural, singular
from sqlrecall.question.vocabulary import TABLE_PREFIXES
from sqlrecall.question.words import has_chinese, spaced

_SPELLED_OUT = {
    **{"amt": "amount", "qty": "quantity", "dept": "department", "addr": "address"},
    **{"desc": "description", "num": "number", "cnt": "count", "dt": "date", "pct": "percentage"},
    **{"fname": "first name", "lname": "last name", "dob": "date of birth", "cust": "customer"},
    **{"dest": "destination", "emp": "employee", "abbrev": "abbreviation", "avg": "average"},
}
_PREPOSITIONS = {"of", "in", "on", "at", "by", "to", "for", "per"}


class Phrase(str):
    """A noun phrase. In a pattern, `{x:s}` is its plural and `{x:a}` has "a" or "an"."""

    def __format__(self, form: str) -> str:
        if form == "a":
            return f"{'an' if self.startswith(tuple('aeio')) else 'a'} {self!s}"
        return _plural(self) if form == "s" else str(self)


def words_of(name: str) -> list[str]:
    parts = re.findall(r"[^\W_]+", spaced(name).lower())
    return " ".join(_SPELLED_OUT.get(part, part) for part in parts).split()


def table_phrase(name: str, comment: str) -> Phrase:
    words = _short(comment) or words_of(name) or [name]
    if len(words) > 1 and words[0] in TABLE_PREFIXES:
        words = words[1:]
    if has_chinese(joined := "".join(words)):
        return Phrase(joined.removesuffix("表") if len(joined) > 2 else joined)
    return Phrase(" ".join([*words[:-1], singular(words[-1])]))


def column_phrase(name: str, comment: str, table: str) -> Phrase:
    """A column's words, less the table's: a singer's `singer_name` is its "name"."""
    words = _short(comment) or words_of(name) or [name]
    if has_chinese(joined := "".join(words)):
        return Phrase(joined)
    if len(words) > 1 and words[-1] in ("at", "on"):
        words = [*words[:-1], "date"]
    return Phrase(" ".join(words).removeprefix(f"{table} "))


def role_phrase(column: str, table: str) -> Phrase:
    """What a key's column calls the table that it points at."""
    role = re.sub(r" ?(id|code|key|编号)$", "", column)
    return Phrase(role if table in role or has_chinese(role) else f"{role} {table}".strip())


def _short(comment: str) -> list[str]:
    """A comment's words, if it is a name and not an explanation."""
    comment = comment.strip(" .。")
    fits = len(comment) <= 8 if has_chinese(comment) else len(comment.split()) <= 3
    if not fits or not comment.replace(" ", "").isalpha():
        return []
    return [word for word in comment.lower().split() if word not in ("the", "a", "an")]


def _plural(phrase: str) -> str:
    words = phrase.split() or [phrase]
    # The head of "date of birth" is "date".
    head = next((at for at, w in enumerate(words[1:]) if w in _PREPOSITIONS), len(words) - 1)
    return " ".join([*words[:head], plural(words[head]), *words[head + 1 :]])
