"""The period before or after: following "in March 2023", "the month before" is February 2023."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from sqlrecall.question.followups.edits import Edit
from sqlrecall.question.followups.parts import Part
from sqlrecall.question.quantities import MONTHS, Unit, find_quantities
from sqlrecall.question.words import has_chinese

_UNITS = {"年": "year", "季度": "quarter", "月": "month", "天": "day"}
_UNIT = f"({'|'.join((*_UNITS, *_UNITS.values()))})"
_STEPS = {
    -1: rf"(?:the )?(?:(?:previous|prior) {_UNIT}|{_UNIT} before(?: that)?)|[前上]一个?{_UNIT}",
    1: rf"the (?:(?:next|following) {_UNIT}|{_UNIT} after(?: that)?)|(?:[后下]一个?|次){_UNIT}",
}


def to_neighbouring_period(fragment: str, parts: Sequence[Part]) -> list[Edit]:
    """No edits unless the fragment asks for that, and the earlier question has such a period."""
    times = [part for part in parts if part.kind == "time"]
    for step, words in _STEPS.items():
        if asked := re.fullmatch(f"(?:in )?(?:{words})", fragment, re.IGNORECASE):
            unit = asked[asked.lastindex or 0].lower()
            return [edit for time in times for edit in _moved(time, _UNITS.get(unit, unit), step)]
    return []


def _moved(time: Part, unit: str, step: int) -> list[Edit]:
    if unit == "year":
        return [
            Edit(time.start + year.start(), time.start + year.end(), str(int(year[0]) + step))
            for year in re.finditer(r"\d{4}", time.text)
        ]
    periods = [period for found in find_quantities(time.text) for period in found.periods]
    if time.several or len(periods) != 1 or (period := periods[0]).unit != unit:
        return []
    day = (period.last if step > 0 else period.first) + timedelta(step)
    return [Edit(time.start, time.end, _spelt(day, period.unit, has_chinese(time.text)))]


def _spelt(day: date, unit: Unit, in_chinese: bool) -> str:
    """The period that has this day."""
    if unit == "quarter":
        quarter = (day.month + 2) // 3
        return f"{day.year}年第{quarter}季度" if in_chinese else f"Q{quarter} {day.year}"
    if unit == "month":
        month = MONTHS[day.month - 1].title()
        return f"{day.year}年{day.month}月" if in_chinese else f"{month} {day.year}"
    return day.isoformat()
