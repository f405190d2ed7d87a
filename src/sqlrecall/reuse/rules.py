"""Which values of an example can be changed.

A value is free only if every literal that may depend on it is known to follow from it.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache

from sqlglot import exp

from sqlrecall.question.inflection import singular
from sqlrecall.question.phrases import RANKING
from sqlrecall.question.words import fold, spaced
from sqlrecall.reuse import ranges
from sqlrecall.reuse.forms import MONTH, PARTS, PLAIN, UNIT_FACTORS, YEAR
from sqlrecall.reuse.mentions import Mention
from sqlrecall.reuse.plans import Plan, Slot
from sqlrecall.reuse.staleness import is_fixed_time
from sqlrecall.reuse.wording import key_of

_DAY_COUNTS = {28, 29, 30, 31, 90, 91, 92, 365, 366}
# After one of these, a number is not how many rows are wanted.
_NO_COUNT = {"than", "over", "under", "above", "below", "least", "exactly", "with", "have", "has"}
_NO_COUNT |= {"number", "no", "#", "rank", "page", "第", "<", ">", "=", "过", "于", "少", "有"}


def can_take(plan: Plan, mentions: Sequence[Mention]) -> bool:
    """Whether every value that differs is one that can be changed."""
    pairs = zip(plan.slots, mentions, strict=True)
    return all(new.same_as(slot.mention) or _is_free(plan, slot) for slot, new in pairs)


@lru_cache(maxsize=1024)
def _is_free(plan: Plan, slot: Slot) -> bool:
    return all(rule(plan, slot) for rule in _RULES)


def _has_literals_of_its_own(plan: Plan, slot: Slot) -> bool:
    others = (site for other in plan.slots if other is not slot for site in other.sites)
    periods = {origin.period for origin in slot.sites.values()}
    return len(periods) == 1 and slot.sites.keys().isdisjoint(others)


def _is_compared_or_counted(plan: Plan, slot: Slot) -> bool:
    if slot.mention.quantity is None:
        return all(
            site.column and site.side.find(exp.DPipe, exp.Concat) is None for site in slot.sites
        )
    question = plan.pattern.question
    for site, origin in slot.sites.items():
        if site.is_limit:
            # LIMIT 1 is in every query for "the best", whatever other 1 the question has.
            before = question.word_before(slot.mention)
            counts_rows = before in RANKING if site.node.name == "1" else before not in _NO_COUNT
            if origin.form != PLAIN or not counts_rows or plan.tree.find(exp.Offset):
                return False
        elif not (site.test or isinstance(site.node.parent, exp.Round)):
            return False
    return True


def _has_one_role(plan: Plan, slot: Slot) -> bool:
    """The 5 of LIMIT 5 and the 5 of total > 5 cannot both be the question's 5."""
    quantity = slot.mention.quantity
    if quantity is None:
        return len({key_of(site.node.name.strip("%")) for site in slot.sites}) == 1
    if all(map(is_fixed_time, slot.sites)):
        return True
    if quantity.number is None:
        parts = {origin.form for origin in slot.sites.values()} & set(PARTS)
        return len(parts) == 2 or (parts == {MONTH} and quantity.periods[0].unit == "month name")
    roles = {(site.about, type(site.test), o.form) for site, o in slot.sites.items()}
    return len(roles) == 1 and len({id(site.side) for site in slot.sites}) == len(slot.sites)


def _is_no_flag(plan: Plan, slot: Slot) -> bool:
    """The 1 of active = 1 is the question's only if the question puts it beside that name."""
    keys, mention = plan.pattern.question.keys, slot.mention
    near = set(map(singular, keys[max(mention.first - 3, 0) : mention.stop + 1]))
    return all(
        not near.isdisjoint(map(singular, key_of(spaced(f"{column.table} {column.column}"))))
        and not site.is_status
        for site in slot.sites
        if site.is_match and site.node.name in ("0", "1") and (column := site.column)
    )


def _stands_for_a_whole_date(plan: Plan, slot: Slot) -> bool:
    return {origin.form for origin in slot.sites.values()} != {YEAR}


def _has_no_partner(plan: Plan, slot: Slot) -> bool:
    """No other literal bounds the same thing, as 39 does for "30s" and 'USA' for "America"."""
    own = {id(site.side) for site in slot.sites}
    subjects = {site.column or site.about for site in slot.sites if site.test}
    for site in plan.unexplained:
        if id(site.side) in own:
            if site.side.find(exp.Add, exp.Sub) and site.number and not site.node.is_string:
                return False
        elif site.test and (site.column or site.about) in subjects and site.node.name != "0":
            return False
    return True


def _has_no_derivative(plan: Plan, slot: Slot) -> bool:
    """No other literal looks worked out from it."""
    quantity = slot.mention.quantity
    if quantity is None:
        spelt = f" {' '.join(slot.mention.key)} "
        texts = (site.node.name for site in plan.unexplained if site.node.is_string)
        return not any(spelt in f" {' '.join(key_of(text))} " for text in texts)
    own = {id(site.side) for site in slot.sites}
    others = [site for site in plan.unexplained if id(site.side) not in own]
    numbers = {number for site in others if (number := site.number)}
    if any(origin.period and is_fixed_time(site) for site, origin in slot.sites.items()):
        terms = {
            s.number for s in plan.unexplained if s.node.parent is not s.test and not s.is_limit
        }
        labels = any(slot.mention.text in site.node.name for site in others)
        return not (any(map(is_fixed_time, others)) or terms & _DAY_COUNTS or labels)
    n = abs(quantity.number or Decimal(0))
    derived = {n - 1, n + 1, n / 100, 1 - n / 100, 1 + n / 100} | {n * f for f in UNIT_FACTORS}
    labels = any(slot.mention.key[0] in key_of(s.node.name) for s in others if s.node.is_string)
    return not (numbers & (derived - {1, 100}) or labels)


def _names_no_table_or_column(plan: Plan, slot: Slot) -> bool:
    """A query on sales_2023 cannot be made one about 2024."""
    words = set(map(singular, slot.mention.key))
    aliases = {alias.alias.lower() for alias in plan.tree.find_all(exp.Alias)}
    names = {node.name for node in plan.tree.find_all(exp.Table, exp.Column)}
    return len(slot.mention.text) < 2 or not any(
        words <= set(map(singular, key_of(spaced(name))))
        for name in names
        if fold(name) not in aliases
    )


_RULES: Sequence[Callable[[Plan, Slot], bool]] = (
    _has_literals_of_its_own,
    _is_compared_or_counted,
    _has_one_role,
    _is_no_flag,
    ranges.is_matched_as_asked,
    ranges.is_bounded_as_asked,
    ranges.sets_no_divisor,
    _stands_for_a_whole_date,
    _has_no_partner,
    _has_no_derivative,
    _names_no_table_or_column,
)
