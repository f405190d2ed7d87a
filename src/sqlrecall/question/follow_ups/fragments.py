"""Tells a follow-up from a question that stands alone, and says what it wants."""

import re
from dataclasses import dataclass
from functools import cache

from sqlrecall.question.follow_ups.pieces import CLOSING, Piece, pieces_of
from sqlrecall.question.languages import word_table
from sqlrecall.question.parser import Parser
from sqlrecall.question.question import Question, Token
from sqlrecall.question.words import is_common

WORDS = word_table("follow_ups")
_WANTS = ("swap", "narrow", "widen", "remove")
_MODIFYING = {"in", "from", "to", "by", "that", "between", "not", "each", "every", "sort", "versus"}
_MODIFYING |= {">", ">=", "<", "<="}
_ASKING = {"what", "who", "count", "whether"}


@dataclass(frozen=True)
class Fragment:
    # To put it in place of what was asked, to narrow or widen that, to take something out of it,
    # or to ask something new about its rows ("refer").
    wants: str
    question: Question  # without the words that mark it as a follow-up
    pieces: list[Piece]
    is_marked: bool = True
    counts: bool = False  # it also asks how many

    @property
    def others(self) -> list[Token]:
        """What it says beside its pieces."""
        spans = [piece.outer for piece in self.pieces]
        rest = (t for t in self.question.rest if not any(a <= t.start < b for a, b in spans))
        is_idle = {"count"} if self.counts else set()
        return [
            t for t in rest if t.role not in is_idle and t.text.lower() not in WORDS["pronouns"]
        ]


def read_fragment(text: str, earlier: Question, parser: Parser) -> Fragment | None:
    bare, wants = _without("chatter", text.rstrip(CLOSING))[0], ""
    for meaning in ("swap", *_WANTS):  # "and what about" has two
        bare, is_opened = _without(meaning, bare)
        bare, is_closed = (
            _without(f"{meaning} closing", bare)
            if is_opened or meaning != "remove"
            else (bare, False)
        )
        wants = meaning if is_opened or is_closed else wants
    if not wants and (fronted := _pattern("remove trailing").search(bare)):  # 把加盟店去掉
        bare, wants = bare[: fronted.start()].lstrip("把将"), "remove"
    if not bare:
        return None
    question = _read(bare, earlier, parser)
    fragment = Fragment(wants or "swap", question, pieces_of(question), bool(wants))
    said = [token for token in question.tokens if not token.is_silent and token.role != "count"]
    refers = bool(said) and said[0].text.lower() in WORDS["pronouns"]
    if "count" in question.cues and "sort" not in question.cues:
        counting = Fragment("narrow" if refers else "swap", question, fragment.pieces, counts=True)
        if not counting.others:
            return counting
    if question.intent == "change" or (refers and wants == "narrow" and fragment.others):
        return None if question.intent == "change" else fragment
    if (refers and fragment.others) or (
        "than" in question.cues - {c.role for p in question.conditions for c in p.tokens}
        and question.language == "zh"
    ):
        return Fragment("refer", parser.parse(text), [])
    opening = question.tokens[0]
    if (
        wants == "swap"
        and [t.role or t.kind for t in fragment.others] == ["count", "table"]
        and opening.text.lower() == "the"
    ):
        return fragment if "count" in earlier.cues else None  # "and the number of orders?"
    asks = question.cues & _ASKING - (
        {"what"} if wants and opening.text.lower() == "show" else set()
    )
    if (
        asks and not (wants == "narrow" and opening.role not in _ASKING)
    ) or question.intent == "whether":
        return None
    if not fragment.others:
        return fragment if fragment.pieces else None
    if wants:
        # "And the revenue of each category?" is a question of its own.
        is_whole = question.groups and any(
            token.kind != "word" or token in question.unread for token in fragment.others
        )
        return None if wants == "swap" and is_whole else fragment
    if question.rankings and all(
        token.kind in ("word", "number") and token not in question.unread
        for token in fragment.others
    ):
        return fragment  # "the newest"
    # "In Canada, total sales" only puts its filter first.
    is_fronted = (
        "," in question.cues
        or bool(question.aggregates)
        or any(piece.outer[0] == 0 for piece in fragment.pieces)
    )
    return (
        Fragment("narrow", question, fragment.pieces, False)
        if opening.role in _MODIFYING and not is_fronted
        else None
    )


def _read(text: str, earlier: Question, parser: Parser) -> Question:
    """A lone name has too little around it to be taken for a value, unless we say so."""
    question = parser.parse(text)
    said = [token for token in question.tokens if not token.is_silent and token.role != "not"]
    if (
        not said
        or not question.unread
        or any(t.kind not in ("word", "value", "text") or t.cue for t in said)
    ):
        return question
    whole = parser.parse(text, [(said[0].start, said[-1].end)])
    name, places = whole.links[0], {place for link in earlier.links for place in link.places}
    is_a_name = name.text.istitle() and not is_common(said[0].text)
    if is_a_name and len(said) > 1 and said[-1].targets:  # the Zed of "Zed Lima"
        return parser.parse(text, [(said[0].start, said[-2].end)])
    return whole if is_a_name or name.places & places else question


def _without(marker: str, text: str) -> tuple[str, bool]:
    found = _pattern(marker).search(text) if marker in WORDS else None
    return (
        (f"{text[: found.start()]}{text[found.end() :]}".strip(" ,，"), True)
        if found
        else (text, False)
    )


@cache
def _pattern(marker: str) -> re.Pattern[str]:
    phrases = "|".join(sorted(WORDS[marker], key=len, reverse=True))
    where = (
        rf"(?<![a-z])(?:{phrases})$"
        if " " in marker
        else rf"^(?:{phrases})(?![些个])(?:(?<![a-z])|(?![a-z]))"
    )
    return re.compile(where, re.IGNORECASE)


def replaced_in(earlier: Question, text: str, parser: Parser) -> str | None:
    """The earlier question after "Canada instead of Brazil", if it has a Brazil."""
    for form in WORDS["replacing"]:
        pattern = form.replace("~", "[,，]").format(old="(?P<old>.+?)", new="(?P<new>.+?)")
        if not (
            asked := re.fullmatch(pattern, _without("swap", text.rstrip(CLOSING))[0], re.IGNORECASE)
        ):
            continue
        new, said = _read(asked["new"], earlier, parser), asked["old"].lower()
        if (pieces := pieces_of(new)) and not Fragment("swap", new, pieces).others:
            # The Ana of Ana Lima stands for all of her name.
            names = (
                p.text for p in pieces_of(earlier) if said in (h.text.lower() for h in p.halves)
            )
            old = rf"(?<![a-z\d]){re.escape(next(names, said))}(?![a-z\d])"
            if len(around := re.split(old, earlier.text, flags=re.IGNORECASE)) > 1:
                return asked["new"].join(around)
    return None
