"""The literals for a new number or date."""

from itertools import permutations

from sqlglot import exp

from sqlrecall.analysis.quantities import Period, Quantity
from sqlrecall.generation.reuse.forms import PARTS, PLAIN, forms_of, undress
from sqlrecall.generation.reuse.mentions import GRAMMAR
from sqlrecall.generation.reuse.patterns import Origin
from sqlrecall.generation.reuse.plans import Plan, Slot
from sqlrecall.generation.reuse.sites import Site
from sqlrecall.generation.reuse.staleness import is_fixed_time

MAX_DIGITS = 18  # what every engine takes as an exact integer


def bind_quantity(plan: Plan, slot: Slot, new: Quantity) -> dict[Site, str] | None:
    """The new text of each of the slot's literals, or None if the quantity does not fit there."""
    old, question = slot.mention.quantity, plan.pattern.question
    assert old is not None
    bound = {}
    for site, origin in slot.sites.items():
        period = _period(origin.period, new)
        if origin.period and (old.number is None or is_fixed_time(site)):
            if period is None:
                return None
        elif bool(new.periods) != bool(old.periods) and (site.is_match or site.is_limit):
            # "Sales for 2024" is not "sales for 12" with another shop, nor "top 2024" a count.
            before = question.word_before(slot.mention)
            if before in GRAMMAR or not before:
                return None
        core = forms_of(new, period, question.words_after(slot.mention)).get(origin.form)
        if _asks_for_no_rows(site, new):
            return None
        if core and "%" not in origin.form:
            core = _spell_number(site, origin, old, new, core)
        parts = undress(site.node.name)
        if not (core and parts):
            return None
        bound[site] = parts.before + core + parts.after
    return bound


def _asks_for_no_rows(site: Site, new: Quantity) -> bool:
    """A group has rows, so HAVING COUNT(*) = 0 does not find the artists with no albums."""
    if not (site.subject and site.subject.find(exp.Count)) or isinstance(site.test, exp.GT):
        return False
    return new.number == 0 or (new.number == 1 and isinstance(site.test, exp.LT))


def keeps_ranges(plan: Plan, quantities: list[Quantity | None]) -> bool:
    """Whether the two ends of each range are still the same way round, and plainly meant."""
    ends: dict[str, list[tuple[Quantity, Quantity]]] = {}
    for slot, new in zip(plan.slots, quantities, strict=True):
        if (old := slot.mention.quantity) and new:
            for about in {site.about for site in slot.sites if site.test and not site.is_match}:
                ends.setdefault(about, []).append((old, new))
    return not any(
        _size(old_low) < _size(old_high) and (_size(low) > _size(high) or _shares_scale(low, high))
        for pairs in ends.values()
        for (old_low, low), (old_high, high) in permutations(pairs, 2)
    )


def _shares_scale(low: Quantity, high: Quantity) -> bool:
    """Whether it may, as in "1 to 2 thousand", which starts at 1 or at 1000."""
    return low.scale == 1 < high.scale and 0 < _size(low) * high.scale < _size(high)


def _size(quantity: Quantity) -> float:
    if quantity.number is not None:
        return float(quantity.number)
    first = quantity.periods[0].first
    return first.year + first.timetuple().tm_yday / 400


def _period(old: Period | None, new: Quantity) -> Period | None:
    """03/04 is read in the order that the example's own date was read in, or not at all."""
    periods = [period for period in new.periods if old and period.unit == old.unit]
    if old and len(periods) > 1:
        periods = [period for period in periods if period.order == old.order]
    return periods[0] if periods else None


def _spell_number(
    site: Site, origin: Origin, old: Quantity, new: Quantity, core: str
) -> str | None:
    parts = undress(site.node.name)
    whole = core.isdigit()
    negative, was_negative = ((q.number or 0) < 0 for q in (new, old))
    if not parts or len(core) > MAX_DIGITS:
        return None
    # "Ids 100,200" may be two.
    if site.is_match and "," in new.text and "," not in old.text:
        return None
    is_offset = parts.after[1:].isalpha() or isinstance(site.node.parent, exp.Interval)
    if site.test is None or is_offset:
        return core if whole and not (negative or was_negative) else None
    if site.node.is_string:
        # Text compares digit by digit, so the width is part of the value.
        if origin.form in PARTS or (site.column is None and len(parts.core) == 2):
            core = core.zfill(len(parts.core))
        elif new.text.isascii() and new.text.isdigit() and origin.form == PLAIN:
            core = new.text
        same_width = len(core) == len(parts.core) or origin.form in PARTS
        return core if same_width and not (negative or was_negative) else None
    if new.number and new.text.startswith("0") and new.text.isdigit():
        return None
    if not whole and "." not in parts.core and site.subject and site.subject.find(exp.Div):
        return None  # the division may drop the fraction
    if whole and "." in parts.core and site.side is not site.node:
        core += ".0"
    signed = isinstance(site.node.parent, exp.Neg)
    if signed != was_negative:
        return core if signed and not negative else None
    return f"-{core}" if negative else f"+{core}" if signed else core
