"""A question as a row of links and cues, to tell what stands near what."""

from collections.abc import Iterator

from sqlrecall.question.phrases import SUPERLATIVE
from sqlrecall.question.vocabulary import CUES, STOP_WORDS
from sqlrecall.question.words import Word, tokenize
from sqlrecall.types import Link, Linked

Item = Link | str  # a link, a cue, or "word" for anything else that means much
_OFTEN = {"common", "commonly", "frequent", "frequently", "popular", "often", "常见"}
_JOINING = ("and", "of", "max", "min", "avg", "sum")  # "the maximum and minimum of"
_COMPARING = ("more", "less", "than", "not", "between", "least", "most", "like", "of", "in")


class Wording:
    def __init__(self, linked: Linked) -> None:
        self.items = list(_items(linked))
        self._at = {item: at for at, item in enumerate(self.items)}

    def before(self, link: Link) -> set[str]:
        return _near(self.items[: self._at[link]][::-1], 3)

    def after(self, link: Link) -> set[str]:
        return _near(self.items[self._at[link] + 1 :], 2)

    def gap(self, name: Link, value: Link) -> int:
        """How many things other than a comparison are said between the two."""
        first, last = sorted((self._at[name], self._at[value]))
        return sum(item not in _COMPARING for item in self.items[first + 1 : last])


def _items(linked: Linked) -> Iterator[Item]:
    parts: list[Link | Word] = [*linked.links, *tokenize(linked.question)]
    end = 0
    for part in sorted(parts, key=lambda part: (part.start, not isinstance(part, Link))):
        if part.start < end and not isinstance(part, Link):
            continue
        if any(mark in linked.question[end : part.start] for mark in ",.?;，。？；、"):
            yield "and"
        end, text = part.end, part.text.lower()
        if isinstance(part, Link):
            yield part
        elif text in _OFTEN:
            yield "often"
        elif text in CUES or text not in STOP_WORDS:
            yield CUES.get(text, "most" if SUPERLATIVE.fullmatch(text) else "word")


def _near(items: list[Item], reach: int) -> set[str]:
    """The cues within reach, short of the next name. In "average staff age" they pass a table."""
    cues: set[str] = set()
    for position, item in enumerate(items):
        if item == "often" or reach == 0:
            break  # "the most common city" is not the largest city
        if isinstance(item, str):
            cues.add(item)
            reach -= item not in _JOINING
        elif item.kind == "column" or position > 0:
            break
    return cues
