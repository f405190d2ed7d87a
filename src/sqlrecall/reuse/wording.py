"""What is left of a question once its values, filler and inflection are taken out.

Only what never changes a question's meaning goes. Word order, negation, prepositions and
symbols all stay, and so do endings that a stemmer would cut: a booking is not a book.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlrecall.question.inflection import singular
from sqlrecall.question.phrases import RANKING, SUPERLATIVE
from sqlrecall.question.words import HAN, fold

Wording = tuple[str, ...]
TEXT, NUMBER, DATE = "<text>", "<number>", "<date>"

_TOKEN = re.compile(
    rf"[{HAN}]|(?:(?<![\w.])\.)?\d+(?:[.,:]\d+)*(?![^\W_{HAN}])|[^\W_{HAN}]+"
    r"|[!！](?=[=＝])|-(?![^\W\d])|[^\w\s,.?!;:'\"`‘’“”，。？！；：、「」『』《》-]"
)


def _table(rules: str) -> dict[Wording, Wording]:
    table: dict[Wording, Wording] = {}
    for rule in rules.strip().splitlines():
        phrases, _, meaning = rule.partition("=")
        table |= {tuple(phrase.split()): tuple(meaning.split()) for phrase in phrases.split(",")}
    return table


# Before "=", phrases that mean the same; after it, what stands for them.
_ANYWHERE = _table("""
    the, a, an, please, is, are, do, does, there, that, which =
    请 问, 一 下, 的, 呢, 啊, 呀 =
    was, were, did = was
    has = have
    whom = who
    biggest = largest
    a few = several
    greater than = more than
    fewer than = less than
    called = named
    located, situated =
    united states, united states of america, u s, u s a, US = usa
    in us, in the us = in usa
    n t, don t, doesn t, isn t, aren t = not
    didn t, wasn t, weren t = was not
    hasn t, haven t = have not
    what s, whats = what
    who s = who
    多 少 个, 多 少 位, 多 少 名, 几 个, 几 位, 几 名 = 多 少
    一 共 有, 总 共 有, 共 有 = 有
""")
_OPENINGS = _table("""
    please, kindly, hi, hello, can you, could you, would you, do you know, let me know =
    i want to know, i want to see, i need to know, i would like to know, i d like to know =
    tell me, tell us, give me, give us, show me, show us, get me, find me, find out =
    show, list, find, get, retrieve, fetch, a list of, the list of, list of =
    display the, display all, name the, name all, give the, give all, return the, return all =
    what, which, whats, what s, what is, what are, which is, which are, all, all of, the =
    请 问, 请, 麻 烦, 帮 我, 给 我, 告 诉 我, 我 想 知 道, 查 询, 查 看, 列 出, 显 示, 找 出 =
    一 下, 查 一 下, 所 有 =
""")
_COUNTING = _table(
    "number of, total number of, count of, count number of, count how many = how many"
)
_CLOSINGS = _table("是 哪 些, 有 哪 些, 是 什 么 =")
# These start as requests do, and are the names of things.
_NOT_AN_OPENING = re.compile("list price|请 [假求]|显 示 [器屏]|查 [询看] [次量数人记日时]")
_MOODS = dict.fromkeys(("is", "are", "do", "does", "isn", "aren", "don", "doesn"), "whether")
_MOODS |= {"a": "any", "an": "any"}

FILLER = frozenset(
    word
    for table in (_ANYWHERE, _OPENINGS, _CLOSINGS, _COUNTING)
    for rule in table.items()
    for phrase in rule
    for word in phrase
)


class Token(NamedTuple):
    key: str
    start: int
    end: int


def tokens_of(text: str) -> list[Token]:
    """Words, Han characters and every symbol that may carry meaning."""
    return [Token(fold(match[0]), *match.span()) for match in _TOKEN.finditer(text)]


def key_of(text: str) -> Wording:
    return tuple(
        _TOKEN.findall(text.lower()) if text.isascii() else map(fold, _TOKEN.findall(text))
    )


def root(word: str) -> str:
    """A beginning that all the word's regular forms share."""
    return _verb(singular(word)).removesuffix("y")


def is_extreme(word: str) -> bool:
    return word in RANKING or word.startswith(("max", "min")) or bool(SUPERLATIVE.fullmatch(word))


def wording_of(keys: Sequence[str], dated: bool) -> Wording:
    """The wording of a question's tokens. Once it names a date, its tense says nothing more."""
    words = tuple(keys)
    while (size := _phrase_at(words, 0, _OPENINGS)) and not _NOT_AN_OPENING.match(
        " ".join(words[:3])
    ):
        words = words[size:]
    words = words[:-3] if words[-3:] in _CLOSINGS else words
    # "Are there customers" wants a yes or no, and "show a customer" wants just one.
    mood = tuple(_MOODS[word] for word in words[:1] if word in _MOODS)
    words = tuple(word for word in _rewrite(words) if not (dated and word == "was"))
    if (size := _phrase_at(words, 0, _COUNTING)) and any(singular(w) != w for w in words[size:]):
        words = ("how", "many", *words[size:])
    return (*mood, *(_uninflected(words, i) for i in range(len(words))))


def _phrase_at(words: Wording, at: int, table: dict[Wording, Wording]) -> int:
    """The length of the table's longest phrase that starts here, or 0."""
    if at < len(words) and words[at] in FILLER:
        for size in range(min(5, len(words) - at), 0, -1):
            if words[at : at + size] in table:
                return size
    return 0


def _rewrite(words: Wording) -> Iterator[str]:
    at = 0
    while at < len(words):
        size = _phrase_at(words, at, _ANYWHERE)
        yield from _ANYWHERE[words[at : at + size]] if size else (words[at],)
        at += size or 1


def _uninflected(words: Wording, at: int) -> str:
    word, before = words[at], words[max(at - 3, 0) : at]
    after = words[at + 1 : at + 2]
    if before and after and (singular(before[-1]) != before[-1] or after == (TEXT,)):
        word = _verb(word)  # "states bordering" are "states that border"
    # "The longest track" is one row, and "the longest tracks" are several.
    near = before if before[:1] in (("most",), ("least",), ("best",)) else before[-2:]
    if NUMBER not in before and after != (TEXT,) and any(map(is_extreme, near)):
        return word
    if at == 0 and NUMBER not in words and any(map(is_extreme, words)):
        return word
    return singular(word)


def _verb(word: str) -> str:
    if len(word) < 7 or not word.endswith("ing"):
        return word
    return word[:-4] if word[-4] == word[-5] and word[-4] not in "ls" else word[:-3]
