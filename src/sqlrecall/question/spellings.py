"""When two texts name one value: by case and punctuation, initials, a short form or a slip."""

import re
import string
from collections.abc import Iterator, Sequence
from functools import cache

from sqlrecall.question.inflection import possible_singulars
from sqlrecall.question.vocabulary import ALIASES, STOP_WORDS
from sqlrecall.question.words import fold, has_chinese, is_english_word

_ASCII_MARKS = (string.punctuation + string.whitespace).encode()
_MARKS = re.compile(r"[^\w\0]+")
_LATIN_WORD = re.compile(r"[^\W\d_]+")


def key_of(text: str) -> str:
    """The letters and digits of a text, which is what values are looked up by."""
    folded = fold(text)
    if folded.isascii():
        return folded.encode().translate(None, _ASCII_MARKS).decode()  # several times faster so
    return _MARKS.sub("", folded).replace("_", "")


def is_signed(text: str) -> bool:
    """Whether it ends in a mark that matters, as in C++ or the grade A-."""
    return text.endswith(("+", "#", "-", "%"))


def typos_allowed(key: str) -> int:
    if has_chinese(key) or any(map(str.isdigit, key)):
        return 0  # one other character there is another thing, not a slip
    return (len(key) >= 5) + (len(key) >= 12)


def initials(text: str) -> str:
    words = [word for word in _LATIN_WORD.findall(fold(text)) if word not in STOP_WORDS]
    return "".join(word[0] for word in words) if len(words) > 1 else ""


def is_short_form(short: str, full: str) -> bool:
    """Whether Chinese text is `full` with characters left out, as 北大 is 北京大学."""
    rest = iter(full)
    enough = len(short) >= 2 and len(short) * 4 >= len(full)
    return enough and short[0] == full[0] and all(character in rest for character in short)


@cache
def aliases() -> dict[str, tuple[str, ...]]:
    return {key_of(name): tuple(map(key_of, group)) for group in ALIASES for name in group}


def nearest(key: str, choices: Sequence[str], slips: int) -> list[str]:
    """The choices that are fewest edits away, if that is no more than `slips`."""
    if not choices or not slips:
        return []
    from rapidfuzz import distance, process

    found = process.extract(key, choices, scorer=distance.OSA.distance, score_cutoff=slips)
    return [choice for choice, edits, _ in found if edits == found[0][1]]


def close_values(text: str, stored: Sequence[str]) -> list[str]:
    """The values that `text` may mean, by the surest way that gives any."""
    if not (key := key_of(text)):
        return []
    keys = ["" if is_signed(value) else key_of(value) for value in stored]

    def ways() -> Iterator[list[str]]:
        yield [value for value in stored if fold(value).strip() == fold(text).strip()]
        if any(map(str.isdigit, key)) or is_signed(text):
            return  # 1.5 is not 15, nor C+ C
        for wanted in ((key,), aliases().get(key, ()), possible_singulars(key)):
            yield [value for value, other in zip(stored, keys, strict=True) if other in wanted]
        if has_chinese(key):
            yield [v for v, k in zip(stored, keys, strict=True) if k and is_short_form(key, k)]
            yield [v for v, k in zip(stored, keys, strict=True) if k == key[:-1] and len(k) > 1]
        yield [v for v in stored if text.isupper() and initials(v) == key]
        yield [v for v in stored if v.isupper() and v.lower() == initials(text)]
        if is_english_word(text.strip()):
            return  # a Horse is no House
        near = nearest(key, [k for k in keys if k[:1] == key[0]], typos_allowed(key))
        yield [value for value, other in zip(stored, keys, strict=True) if other in near]

    return next(filter(None, ways()), [])
