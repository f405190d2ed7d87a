"""Words for a time that moves with the day on which they are said, in English and Chinese."""

import re

from sqlrecall.question.quantities import MONTHS

_UNIT = "day|week|month|quarter|year"
# A stretch of the calendar that can be worked out from today's date.
RELATIVE_PERIOD = re.compile(
    rf"\b(?:(?:the )?(?:last|past|previous|this|next) (?:\w+ )?(?:{_UNIT})s?|today|yesterday"
    rf"|tomorrow|(?:(?!many )\w+ (?:{_UNIT})s? )?ago)\b"
    r"|[今去明]年|(?<![之以目当])前年|[今昨明]天|[上本这下]个?(?:月|周|季度)"
    r"|(?:最近|过去)\w{1,3}?(?:天|周|个?月|年)",
    re.IGNORECASE,
)
_FROM_TODAY = re.compile(
    r"\b(?:now|currently|recently|so far|to[ -]date|[ymqw]td|overdue|upcoming|last \w+day)\b"
    r"|现在|目前|至今|最近|逾期",
    re.IGNORECASE,
)
_OTHER_UNIT = (
    "minute|hour|night|weekend|fortnight|decade|semester|term|season|period|fy|q[1-4]"
    "|spring|summer|fall|autumn|winter|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    f"|{'|'.join(MONTHS)}"
)
_PERHAPS_FROM_TODAY = re.compile(
    r"\b(?:(?:last|past|previous|prior|preceding|this|these|next|coming|following|trailing|rolling"
    rf"|latest)(?:[ -]\w+){{0,2}}[ -](?:{_UNIT}|{_OTHER_UNIT})s?|tonight|nowadays|current"
    r"|present(?:ly)?|recent|lately|ttm|ltm|expired|ongoing)\b"
    r"|[今去明前本][年天日]|昨日|[上下本这当]一?个?(?:月|周|星期|礼拜|季|学期|财年|年)"
    r"|近[期来\d一两二三四五六七八九十半几]|过去|未来|当前|迄今|过期",
    re.IGNORECASE,
)


def needs_todays_date(question: str) -> bool:
    """Whether a query for it is likely to count from today: "last month", "overdue"."""
    return bool(RELATIVE_PERIOD.search(question) or _FROM_TODAY.search(question))


def may_move_with_time(question: str) -> bool:
    """Whether it could mean something else on another day: also "this term", "current"."""
    question = re.sub("(?i)most recent", "", question)  # the last of the rows, whenever that was
    return needs_todays_date(question) or bool(_PERHAPS_FROM_TODAY.search(question))
