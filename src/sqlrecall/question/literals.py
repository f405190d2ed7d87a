"""Numbers, dates, quotations and proper names: what can be found without a database."""

import re
from collections.abc import Iterator

from sqlrecall.question.mentions import Mention, Wording
from sqlrecall.question.quantities import find_quantities
from sqlrecall.question.vocabulary import FUNCTION_WORDS
from sqlrecall.question.words import HAN

_EDGE = rf"[^\W{HAN}]"  # a letter, beside which a quotation mark is an apostrophe
_QUOTATION = re.compile(
    r'"([^"]+)"|[“”]([^“”"]+)[”“"]|《([^《》]+)》|[「『]([^「」『』]+)[」』]|`([^`]+)`'
    r"|`(?<=``)([^`']+)''"
    rf"|(?<!{_EDGE})['‘’]((?:[^'‘’]|(?<={_EDGE})['’](?={_EDGE}))+)['’](?!{_EDGE})"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_WITHIN_NAMES = (" ", "-", "&", " & ", "'", ". ", " of ", " of the ")
# "One" is a pronoun or an article, except where it is compared.
_ONE = ("one", "一")
_BEFORE_A_COUNT = ("than", "least", "most", "exactly", "only", "top", *"过于少前", "只有")
_BEFORE_A_MONTH = (" in", " of", "since", "during", "before", "after", "until", "last")


def quantities(question: str) -> Iterator[Mention]:
    for found in find_quantities(question):
        before = question[: found.start].rstrip().lower()
        if found.text.lower() not in _ONE or before.endswith(_BEFORE_A_COUNT):
            merit = 1.02
            # A month's name can also be a person's.
            if found.text.isalpha() and found.number is None:
                merit = 0.98 if before.endswith(_BEFORE_A_MONTH) else 0.6
            kind = "date" if found.number is None else "number"
            yield Mention(kind, found.start, found.end, merit=merit)


def quotations(question: str) -> Iterator[Mention]:
    """What stands between quotation marks, without the marks."""
    for match in _QUOTATION.finditer(question):
        inside = match[match.lastindex or 0]
        if text := inside.strip():
            start = match.start() + 1 + inside.index(text)
            kind = next((m.kind for m in quantities(text) if m.end - m.start == len(text)), "text")
            yield Mention(kind, start, start + len(text), merit=3)


def proper_names(wording: Wording, taken: set[int]) -> Iterator[Mention]:
    """Runs of words with capitals, codes and addresses: values that the database may not have."""
    start = end = -1
    for word in wording.words:
        is_code = word.text.isascii() and word.text[0].isalpha() and not word.text.isalpha()
        is_name = wording.is_marked([word]) and word.text.lower() not in FUNCTION_WORDS
        if (is_code or is_name) and word.start not in taken:
            if end < 0 or wording.question[end : word.start] not in _WITHIN_NAMES:
                start = word.start
            end = word.end
            yield Mention("text", start, end, merit=0.55 if start == word.start else 0.66)
    for match in _EMAIL.finditer(wording.question):
        yield Mention("text", *match.span(), merit=0.9)
