"""How a question denies, compares and ranks, in English and Chinese."""

import re
from typing import Literal

Comparison = Literal[">=", "<=", ">", "<"]

NEGATION = re.compile(
    r"\b(?:not?|never|without|none|neither|outside|except|excluding|other than|different from)\b"
    r"(?! (?:more|less|\w+er) than)|n['’]t\b|不(?![同到超少低高多])|[没未无非]|除了|以外",
    re.IGNORECASE,
)
SUPERLATIVE = re.compile(
    r"\b(?:(?!(?:inter|requ|inv|sugg|cont|for|prot|harv)est)[a-z]{3,}est|best|worst|most|least)\b"
    r"|最[^的\W]",
    re.IGNORECASE,
)
RANKING = frozenset({"top", "bottom", "first", "last", "best", "worst", "前", "后"})
# What stands before a number. "No more than" ends as "more than" does, and so comes first.
BEFORE_A_BOUND: dict[Comparison, str] = {
    ">=": r"at least|not? (?:less|fewer|lower) than|since|至少|不[少低]于",
    "<=": r"at most|not? (?:more|higher|greater|larger) than|up to|至多|不超过|不[多高]于",
    ">": r"(?:more|greater|higher|larger|bigger|longer|later|heavier|taller) than"
    r"|above|over|after|exceed\w*|超过|[大高多]于",
    "<": r"(?:less|fewer|lower|smaller|shorter|earlier|cheaper) than"
    r"|below|under|before|不到|[小低少]于",
}
AFTER_A_BOUND: dict[Comparison, str] = {
    ">=": r"(?: \w+)? or (?:more|higher|later|above|older)|.?及?以上",
    "<=": r"(?: \w+)? or (?:less|fewer|lower|earlier|below|younger)|.?及?以[下内]",
    ">": r".?[之以]后",
    "<": r".?[之以]前",
}


def comparison_at(text: str, start: int, end: int) -> Comparison | None:
    """How the text compares something with the number or date there, if it says so plainly."""
    for comparison, before in BEFORE_A_BOUND.items():
        led = re.search(rf"(?:{before})\W*$", text[:start], re.IGNORECASE)
        if led or re.match(AFTER_A_BOUND[comparison], text[end:], re.IGNORECASE):
            return comparison
    return None
