"""Tells a follow-up from a question that stands alone, and says what it wants."""

import re
from dataclasses import dataclass
from typing import Literal

from sqlrecall.question.followups.parts import Part, parts_of, without
from sqlrecall.question.linking import Linker
from sqlrecall.question.phrases import BEFORE_A_BOUND, SUPERLATIVE
from sqlrecall.question.vocabulary import STOP_WORDS
from sqlrecall.question.words import tokenize

# Put in place of what was asked, narrow it, widen it, or ask something new about its rows.
Intent = Literal["swap", "narrow", "widen", "refer"]
CLOSING = " ?？.。!！"

_CHATTER = re.compile(r"(?i)(?:(?:ok|okay|thanks|no(?=,)|sorry|please|actually)\b|好的)[,.，]? ?")
# Each is taken off in turn, but for what it captures. The last that applies gives the intent.
_MARKERS: dict[Intent, tuple[str, ...]] = {
    "swap": (
        r"^那么?(.+)(?:怎么样|如何)$",
        r"^(?:and|but|now|then)\b,? ?|^那么?(?![些个])|^(?:再|现在)(?:看看?|查)",
        r"^(?:what|how) about |^what if |^i meant? |^(?:make|change) (?:it|that) (?:to )?",
        r"^(?:can you )?(?:do |show )?(?:the )?same(?: thing| question| again)?,? "
        r"(?=for|but|in|by|with)",
        r"^but |^(?:[换改][成为]|如果是)|,? (?:instead|then)$|(?:的话)?呢$",
    ),
    "narrow": (
        r"^(?:show (?:me )?)?(?:only|just)\b ?(?:show (?:me )?)?|,? only$",
        r"^(?:filter|limit|restrict)(?: it| that)? to |^[只仅](?!有)(?:看|要|限|显示|统计)?",
    ),
    "widen": (
        r"^(?:also|add(?! an? | new )|plus|include|including) |,? (?:too|as well)$",
        r"^再?加上|^还有",
    ),
}
_MODIFIER = re.compile(
    r"(?:by|per(?! capita)|in|for|from|to|during|between|with|without|excluding|exclude|except|not"
    rf"|outside|{'|'.join(BEFORE_A_BOUND.values())}"
    r"|(?:sort|order|group)(?:ed)? by|split|broken down|ascending|descending"
    r"|vs\.?|versus|compared (?:to|with))(?: |$)|按|不包[括含]|不含|不要|排除|除了"
    r"|(?:(?:dai|week|month|quarter|year)ly|(?:sort )?(?:a|de)scending|\w+est first"
    r"|as (?:a )?percent\w*)$",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"^(?:is|are|do|did|who|where|when|why)\b|\b(?:is|are) (?:there|the)\b|\bcan (?:i|you)\b"
    r"|\b(?:how|what|which|whose|whom|does|show|list|give|find|tell|count the)\b"
    r"|\bcount \w+s\b|^(?:delete|update|insert|truncate)\b|删除"
    r"|多少|[哪谁几]|什么|列出|显示|查询|返回|有没有|(?:统计|汇总)\w",
    re.IGNORECASE,
)
_REFERS = re.compile(
    r"^[^,]{0,30}\b(?:of|among) (?:them|those|these)\b(?! who| that)"
    r"|^how (?:many|much) \w+ (?:do|did|have) they\b"
    r"|^(?:sort|order|group|break|split|show|list|count) "
    r"(?:it|that|them|those|these)\b(?! who| that)"
    r"|^(?:其中|这些|那些[里中]|[他她它]们?|[和与跟].{1,20}比较?$)",
    re.IGNORECASE,
)
# A count that does not say of what.
_BARE_COUNT = re.compile(
    r"^how (?:many|much)(?: (?:are|is|were|was))?(?: there)? "
    r"(?=in|for|from|during|since|over|under)|[有是]多少个?$",
    re.IGNORECASE,
)
_BARE_EXTREME = re.compile(rf"(?i)(?:the )?(?:\d+ )?(?:(?:most|least) \w+|{SUPERLATIVE.pattern})")
# These mark a follow-up only round a bare value: "Do customers pay?" stands alone.
_WRAPPING = re.compile(r"^(?:do|try) |(?:的情况)?(?:怎么样|如何)$|的情况$", re.IGNORECASE)
_REPLACEMENTS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:use |what about )?(?P<new>.+?) (?:instead of|rather than) (?P<old>.+)",
        r"(?:change|replace|swap) (?P<old>.+?) (?:to|with|for) (?P<new>.+)",
        r"not (?P<old>.+?)(?:,? but|,) (?P<new>.+)",
        r"(?:i meant? )?(?P<new>.+?), not (?P<old>.+)",
        r"把(?P<old>.+?)[换改][成为](?P<new>.+)",
        r"不是(?P<old>.+?)[，,]? ?而?是(?P<new>.+)",
    )
)
_PRONOUNS = {"they", "them", "their", "his", "her", "he", "she", "its", "ones"}
# What a follow-up can say beside its parts, and ask no more than they do.
_FILLER = """
    the a an it that this those these them one is are was were do does did there who which for in
    of on at from to with by and please me just only show list give tell s
    的 了 呢 吧 啊 呀 是 有 在 和 那 个 请 一下 名 年 条 位 首
"""
FILLER = frozenset(_FILLER.split())
_EMPTY = STOP_WORDS | FILLER


@dataclass(frozen=True)
class Fragment:
    intent: Intent
    text: str  # without the words that mark it as a follow-up
    marked: bool = True
    counts: bool = False  # it also asks how many


def read_fragment(question: str, linker: Linker) -> Fragment | None:
    text = question.rstrip(CLOSING)
    if chatter := _CHATTER.match(text):
        text = text[chatter.end() :]
    intent: Intent | None = None
    for meaning, markers in _MARKERS.items():
        for marker in markers:
            text, count = re.subn(marker, lambda m: "".join(m.groups()), text, flags=re.IGNORECASE)
            intent = meaning if count else intent
    if not (text := text.strip()):
        return None
    if _REFERS.search(text) or _opens_with_pronoun(text):
        return Fragment("refer", question)
    for wrapping in (_BARE_COUNT, _WRAPPING):
        if (bare := wrapping.sub("", text)) != text and _is_bare(bare, linker):
            return Fragment("swap", bare, counts=wrapping is _BARE_COUNT)
    parts = parts_of(linker.link(text))
    if _only_parts(text, parts):
        # "Who is Ana Lima?" has nothing but a value either.
        asks = _ASKS.search(text.removeprefix("show ") if intent else text)
        return None if asks else Fragment(intent or "swap", text, marked=bool(intent))
    if _ASKS.search(text):
        return None
    if intent or _BARE_EXTREME.fullmatch(text):
        return Fragment(intent or "swap", text)
    # "In Canada, total sales" only puts its filter first.
    is_fronted = re.search("[,，]", without(text, parts)) or (parts and parts[0].outer_start == 0)
    is_modifier = _MODIFIER.match(text) and not is_fronted
    return Fragment("narrow", text, marked=False) if is_modifier else None


def replaced_in(earlier: str, question: str, linker: Linker) -> str | None:
    """The earlier question after "Canada instead of Brazil", if it has a Brazil."""
    for pattern in _REPLACEMENTS:
        asked = pattern.fullmatch(question.rstrip(CLOSING))
        if asked and _is_bare(asked["new"], linker):
            # The Ana of Ana Lima stands for all of her name.
            said = asked["old"].lower()
            parts = parts_of(linker.link(earlier))
            names = (p.text for p in parts if said in (piece.text.lower() for piece in p.pieces))
            old = rf"(?<![a-z\d]){re.escape(next(names, said))}(?![a-z\d])"
            if len(around := re.split(old, earlier, flags=re.IGNORECASE)) > 1:
                return asked["new"].join(around)
    return None


def _is_bare(text: str, linker: Linker) -> bool:
    return bool(text.strip()) and _only_parts(text, parts_of(linker.link(text)))


def _only_parts(text: str, parts: list[Part]) -> bool:
    return bool(parts) and all(w.text.lower() in _EMPTY for w in tokenize(without(text, parts)))


def _opens_with_pronoun(text: str) -> bool:
    """Whether a pronoun comes before anything in this question that it could stand for."""
    # In "During their first visit, did Ana ...", it comes before its name.
    for word in tokenize(text) if not _MODIFIER.match(text) or "," not in text else ():
        if (lower := word.text.lower()) in _PRONOUNS:
            return True
        if lower not in _EMPTY:
            break
    return False
