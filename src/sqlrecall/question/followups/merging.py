"""Works a follow-up into the earlier question, and keeps all of it that is not replaced."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlrecall.question.followups.edits import Edit, apply, as_addition, as_replacement
from sqlrecall.question.followups.fragments import CLOSING, FILLER, Fragment
from sqlrecall.question.followups.neighbours import to_neighbouring_period
from sqlrecall.question.followups.parts import Part, in_context, parts_of, same_column, without
from sqlrecall.question.linking import Linker
from sqlrecall.question.phrases import SUPERLATIVE
from sqlrecall.question.vocabulary import STOP_WORDS
from sqlrecall.question.words import has_chinese, is_common, tokenize
from sqlrecall.types import Linked

_MAX_PARTS = 10  # each is compared with every earlier one
_DEGREES = ("most", "least", "fewest")
_GRAIN = re.compile(r"day|week|month|quarter|year|[天日周月季年]")
_DURATION = re.compile(rf"second|minute|hour|秒|分钟|小时|{_GRAIN.pattern}")
_MONEY = re.compile("cheap|dollar|euro|[$€£¥元]")
_NAME = re.compile(r"[^\W\d]+(?:[ '’-][^\W\d]+)*")
_COUNTING = re.compile(
    r"how (?:many|much)|number of|\bcount\b|total|多少|几|[总数][量额数]", re.IGNORECASE
)
_AGGREGATE = re.compile(
    r"\b(?:total|average|median|maximum|minimum)\b|平均|总(?!共)", re.IGNORECASE
)


def merge(earlier: str, fragment: Fragment, linker: Linker) -> str:
    if fragment.intent == "refer":
        return _followed_by(earlier, fragment.text)
    body = earlier.rstrip(CLOSING)
    merged = _merge_into(body, fragment, linker) + earlier[len(body) :]
    if fragment.counts and not _COUNTING.search(earlier):
        return _followed_by(merged, "有多少？" if has_chinese(earlier) else "How many are there?")
    return merged


def _followed_by(earlier: str, question: str) -> str:
    stop, space = ("。", "") if has_chinese(earlier) else (".", " ")
    return f"{earlier}{'' if earlier[-1] in CLOSING else stop}{space}{question}"


def _merge_into(body: str, fragment: Fragment, linker: Linker) -> str:
    old, new = linker.link(body), linker.link(fragment.text)
    old_parts = parts_of(old)
    if moved := to_neighbouring_period(fragment.text, old_parts):
        return apply(body, moved)
    new_parts = _lone_value(fragment, new, old_parts, linker) or parts_of(new)
    if len(new_parts) > _MAX_PARTS:
        return _appended(body, fragment)
    own_words = _stems(without(fragment.text, new_parts)) - FILLER - (_stems(body) - STOP_WORDS)
    swaps = (
        list(_swapped_words(old, new, own_words, old_parts)) if fragment.intent == "swap" else []
    )
    # To work in only the understood half of "all but Canada" would ask the opposite.
    if own_words.difference(*(_stems(swap.text) for swap in swaps)) or not (new_parts or swaps):
        return _appended(body, fragment)
    edits, added, unreplaced = swaps, "", list(old_parts)
    for part in _as_meant(new_parts, old_parts, fragment):
        rivals = _rivals_of(part, unreplaced, fragment)
        is_loose = part.kind in ("number", "value") and not (part.relation or part.targets)
        if len(rivals) == 1:
            unreplaced.remove(rivals[0])
            edits.append(as_replacement(rivals[0], part, fragment, body))
        elif rivals or (is_loose and old_parts):
            # Nothing says which end of "Paris to Berlin" a "London" is, or what "March 6"'s 6 is.
            return _appended(body, fragment)
        else:
            added += as_addition(part, body)
    return apply(body, edits) + added


def _stems(text: str) -> set[str]:
    return {word.stem for word in tokenize(text)}


def _appended(body: str, fragment: Fragment) -> str:
    """The follow-up in its own words, after the earlier question, for a model to read."""
    text = fragment.text
    if fragment.intent == "swap":
        return f"{body}，改为{text}" if has_chinese(body) else f"{body}, but {text} instead"
    if fragment.intent == "widen":
        return f"{body}，加上{text}" if has_chinese(body) else f"{body}, and also {text}"
    if fragment.marked:
        return f"{body}，只看{text}" if has_chinese(body) else f"{body}, only {text}"
    return f"{body}，{text}" if has_chinese(body) else f"{body}, {text[0].lower()}{text[1:]}"


def _lone_value(fragment: Fragment, new: Linked, old: Sequence[Part], linker: Linker) -> list[Part]:
    """The whole fragment as a value, where it has too little around it to be linked as one."""
    text = fragment.text
    name = re.sub("(?i)^not ", "", text)
    whole = in_context(text, Part("value", len(text) - len(name), len(text), name))
    if not new.links:
        for target in (part.targets[0] for part in old if part.targets):
            if stored := linker.close_values(target.table, target.column or "", name):
                return [replace(whole, targets=(replace(target, value=stored[0]),))]
    # The first word of "Zed Lima" has a capital in any case, so the linker passes it over.
    is_name = _NAME.fullmatch(name) and name.istitle() and not is_common(name.split()[0])
    match parts_of(new) if is_name else None:
        case [] if not new.links:
            return [whole]
        case [Part(kind="value") as part] if part.family == "person" or not part.targets:
            return [replace(whole, targets=part.targets)] if part.start > whole.start else []
    return []


def _as_meant(new: Sequence[Part], old: Sequence[Part], fragment: Fragment) -> Iterator[Part]:
    """The new parts, in the terms of the earlier question."""
    has_thousands = any(p.kind == "number" and re.fullmatch(r"\d,?\d{3}", p.text) for p in old)
    is_dated = any(part.kind == "time" for part in old)
    for part in new:
        is_bare = fragment.intent == "swap" and part.text.isdigit() and not part.lead
        named_apart = [p for p in old if p.family == part.family and not p.pieces]
        if is_bare and has_thousands and not is_dated:
            yield replace(part, kind="number")  # after "over 1500", 2000 is an amount
        elif part.pieces and len(named_apart) >= len(part.pieces):
            yield from part.pieces  # after "first name Ana and last name Lima"
        else:
            yield part


def _rivals_of(new: Part, parts: Sequence[Part], fragment: Fragment) -> list[Part]:
    """The earlier part that the new one takes the place of, or all that it fits equally."""
    rivals = [old for old in parts if old.kind == new.kind and same_column(old, new)]
    if fragment.intent == "swap" and new.family and not rivals:
        rivals = [old for old in parts if old.family == new.family]  # Paris leaves Brazil
    if new.kind == "number" and not new.relation and not rivals:
        rivals = [old for old in parts if old.kind == "rank"]
    if new.kind == "grouping" and not (fragment.intent == "swap" and fragment.marked):
        rivals = [old for old in rivals if _is_by_time(old) and _is_by_time(new)]
    if new.kind == "number":
        rivals = [old for old in rivals if _measures_alike(old, new)]
    rivals = [old for old in rivals if not _both_hold(old, new, fragment)]

    def fit(old: Part) -> tuple[bool, ...]:
        columns = [part.targets[0].column for part in (old, new) if part.targets]
        return (
            old.relation == new.relation != "",
            len(columns) == 2 and columns[0] == columns[1],
            bool(old.targets),
            old.is_excluded == new.is_excluded,
            _is_by_time(old) == _is_by_time(new),
        )

    best = max(map(fit, rivals), default=None)
    return [old for old in rivals if fit(old) == best]


def _is_by_time(part: Part) -> bool:
    return part.kind == "grouping" and _GRAIN.search(part.text) is not None


def _measures_alike(old: Part, new: Part) -> bool:
    """A duration replaces no price, and a bare number no range."""
    if old.several and not (new.several or new.relation):
        return False
    if _DURATION.search(new.text):
        return bool(_DURATION.search(old.text))
    return not (_DURATION.search(old.text) and _MONEY.search(new.lead + new.text))


def _both_hold(old: Part, new: Part, fragment: Fragment) -> bool:
    """Whether the new part is a further condition on the same thing, as "only under 50" is."""
    if new.is_excluded and (old.several or old.is_excluded or not fragment.marked):
        return old.text.lower() != new.text.lower()
    is_other_end = {old.side, new.side} == {"<", ">"}
    return fragment.intent == "narrow" and (old.is_excluded or is_other_end)


def _swapped_words(
    old: Linked, new: Linked, own_words: set[str], parts: Sequence[Part]
) -> Iterator[Edit]:
    """Another table, column, extreme or total, where the earlier question has just one."""
    taken = [(part.outer_start, part.outer_end) for part in parts]

    def is_free(start: int, end: int) -> bool:
        return not any(start < b and a < end for a, b in taken)

    for pattern in (SUPERLATIVE, _AGGREGATE):
        ours = [match for match in pattern.finditer(old.question) if is_free(*match.span())]
        theirs = [word for word in pattern.findall(new.question) if _stems(word) & own_words]
        # "Most expensive" cannot become "cheapest expensive".
        if len(ours) == len(theirs) == 1 and (
            ours[0][0].lower() not in _DEGREES or theirs[0].lower() in _DEGREES
        ):
            taken.append(ours[0].span())
            yield Edit(*ours[0].span(), theirs[0])
    for kind in ("table", "column"):
        before = [k for k in old.links if k.kind == kind and is_free(k.start, k.end)]
        after = [k for k in new.links if k.kind == kind and _stems(k.text) & own_words]
        if len(before) == len(after) == 1:
            yield Edit(before[0].start, before[0].end, after[0].text)
