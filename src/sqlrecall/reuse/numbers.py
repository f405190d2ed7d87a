"""The literals for a new number or date."""

from itertools import permutations

from sqlglot import exp

from sqlrecall.question.quantities import Period, Quantity
from sqlrecall.reuse.forms import PARTS, PLAIN, Dressed, forms_of, undress
from sqlrecall.reuse.mentions import GRAMMAR
from sqlrecall.reuse.plans import Plan, Slot
from sqlrecall.reuse.sites import Site
from sqlrecall.reuse.staleness import is_fixed_time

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
        literal = undress(site.node.name)
        if not (core and literal) or _asks_for_no_rows(site, new):
            return None
        is_date = "%" in origin.form
        if not is_date and not (core := _spell_number(site, literal, origin.form, old, new, core)):
            return None
        bound[site] = literal.before + core + literal.after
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
    site: Site, literal: Dressed, form: str, old: Quantity, new: Quantity, core: str
) -> str | None:
    """`core` as this literal must have it, or None if it cannot take such a number."""
    if len(core) > MAX_DIGITS:
        return None
    if site.is_match and "," in new.text and "," not in old.text:
        return None  # "ids 100,200" may be two
    is_offset = literal.after[1:].isalpha() or isinstance(site.node.parent, exp.Interval)
    is_count = site.test is None or is_offset
    if not (is_count or site.node.is_string):
        return _as_number(site, literal, old, new, core)
    if _is_negative(old) or _is_negative(new):
        return None
    if is_count:
        return core if core.isdigit() else None
    return _as_text(site, literal, form, new, core)


def _as_text(site: Site, literal: Dressed, form: str, new: Quantity, core: str) -> str | None:
    """Text compares digit by digit, so the width is part of the value."""
    if form in PARTS or (site.column is None and len(literal.core) == 2):
        core = core.zfill(len(literal.core))
    elif new.text.isascii() and new.text.isdigit() and form == PLAIN:
        core = new.text
    return core if len(core) == len(literal.core) or form in PARTS else None


def _as_number(site: Site, literal: Dressed, old: Quantity, new: Quantity, core: str) -> str | None:
    """With a sign where the binding must put one in place of the old literal's minus."""
    if new.number and new.text.startswith("0") and new.text.isdigit():
        return None  # a code, whose zeros would be lost
    is_new_fraction = not core.isdigit() and "." not in literal.core
    if is_new_fraction and site.subject and site.subject.find(exp.Div):
        return None  # the division may drop the fraction
    if core.isdigit() and "." in literal.core and site.side is not site.node:
        core += ".0"
    has_minus = isinstance(site.node.parent, exp.Neg)
    if has_minus != _is_negative(old):  # the minus is the query's own, as for "a loss of 5"
        return core if has_minus and not _is_negative(new) else None
    if _is_negative(new):
        return f"-{core}"
    return f"+{core}" if has_minus else core


def _is_negative(quantity: Quantity) -> bool:
    return (quantity.number or 0) < 0
