"""An example, parsed: which of its literals come from which value of its question."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from sqlrecall.reuse.forms import MONTH, PARTS, QUARTER, YEAR
from sqlrecall.reuse.mentions import Mention
from sqlrecall.reuse.patterns import Origin, Pattern
from sqlrecall.reuse.sites import Site, sites_of
from sqlrecall.reuse.staleness import is_stale
from sqlrecall.sql.catalog import Catalog

_PART_SUBJECTS = {MONTH: "month|%m|mm|月", QUARTER: "quarter|qtr|季", YEAR: "y|年"}
_DECIMALS = re.compile("decimal|digit|round|小数", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Slot:
    """A value of the example's question, and the literals that it gave."""

    mention: Mention
    sites: dict[Site, Origin]


class Plan:
    def __init__(self, pattern: Pattern, tree: exp.Query, catalog: Catalog) -> None:
        self.pattern, self.tree, self.catalog = pattern, tree, catalog
        self.sites = [site for site in sites_of(tree, catalog) if not self._is_incidental(site)]
        self.slots = [Slot(mention, {}) for mention in pattern.mentions]
        self.unexplained: list[Site] = []
        for site in self.sites:
            origins = [o for o in pattern.origins.get(site.node.name, ()) if _fits(site, o)]
            for origin in origins:
                self.slots[origin.slot].sites[site] = origin
            if not origins:
                self.unexplained.append(site)
        self.is_stale = is_stale(pattern.example.question, self.sites, self.unexplained)

    def differs_from(self, other: "Plan") -> bool:
        """Whether the two would be different queries even with the same values."""
        return self.shape != other.shape or len(self.unexplained) != len(other.unexplained)

    @cached_property
    def shape(self) -> Hashable:
        """Equal for queries that differ only in their literals and aliases."""
        outline = self.pattern.example.outline
        tests = tuple(node.key for node in self.tree.find_all(exp.Predicate, exp.Connector))
        # Where a table is read twice, it matters which copy each column comes from.
        tables = [table.name.lower() for table in self.tree.find_all(exp.Table)]
        owners = [column.table.lower() for column in self.tree.find_all(exp.Column)]
        copies = tuple(map(owners.index, owners)) if len(set(tables)) < len(tables) else ()
        return outline.sql_template, frozenset(outline.joins), tests, copies

    def _is_incidental(self, site: Site) -> bool:
        rounds = isinstance(site.node.parent, exp.Round) and site.node.arg_key == "decimals"
        return site.is_structure or (rounds and not _DECIMALS.search(self.pattern.example.question))


def _fits(site: Site, origin: Origin) -> bool:
    """A 3 is March only where it is compared with a month."""
    return origin.form not in PARTS or bool(re.search(_PART_SUBJECTS[origin.form], site.about))
