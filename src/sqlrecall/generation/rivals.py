"""Where a small model's query is in doubt, build others from what was recalled."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sqlrecall.generation.filling.drafts import fill_skeleton, widened
from sqlrecall.generation.filling.precedents import adapt
from sqlrecall.generation.judging.candidates import Candidate, essentials, unforeseen
from sqlrecall.generation.judging.doubts import DISQUALIFYING
from sqlrecall.generation.judging.implied import implied_values
from sqlrecall.generation.judging.roles import Roles
from sqlrecall.generation.judging.wishes import computes
from sqlrecall.generation.trials import Trials
from sqlrecall.sql.catalog import Catalog
from sqlrecall.types import Analysis, Place, Recalled

SURE = -0.3  # a query of this merit needs no rival
PASSABLE = -2.9  # enough, when the model had confirmed examples to follow
POOR = -4.5  # a rival below this is not tried
SKELETONS = 8  # filled for one question
RIVALS = 3  # tried, of each kind
RANK = 4.0  # the weight of an adapted example's recall score


def enter_rivals(trials: Trials, recalled: list[Recalled], reply: str) -> None:
    briefing, context = trials.briefing, trials.roles.context
    if _has_merit(trials, SURE):
        return
    if trials.settings.reuse:
        _enter_best(trials, list(_adaptations(trials)))
    # A skeleton's blanks have no room for a team's rules, nor for a question we cannot read.
    if briefing.prompt.fields["notes"] or not context.linked.tables:
        return
    written = [one.tree for one in trials.candidates if one.by_model]
    # Nor have they any for what the model worked out.
    if any(map(computes, written)):
        return
    if not _has_merit(trials, PASSABLE if briefing.precedents else SURE):
        links = (*context.linked.links, *implied_values(context, written))
        context = replace(context, linked=replace(context.linked, links=links))
        trials.roles = Roles(context, _columns_in(reply, context.catalog))
        with trials.trace.step("fill") as step:
            drafts = list(_drafts(trials, recalled))
            step.details["drafts"] = len(drafts)
        _enter_best(trials, drafts)


def is_decided(trials: Trials) -> bool:
    """Whether to stop asking: the model has written a query that runs, or a rival is strong."""
    return any(one.by_model or _trust(one, trials) >= PASSABLE for one in trials.candidates)


def _trust(rival: Candidate, trials: Trials) -> float:
    """The best of a small library's skeletons may be far from right."""
    return rival.merit - 2.5 * unforeseen(trials.analysis.sql_skeletons)


def _has_merit(trials: Trials, merit: float) -> bool:
    return any(candidate.merit >= merit for candidate in trials.candidates)


def _columns_in(reply: str, catalog: Catalog) -> frozenset[Place]:
    """The model knows synonyms that we do not, and they show even in a query that fails."""
    words = set(re.findall(r"\w+", reply.casefold()))
    tables = [table for table in catalog.tables if table.bare_name.casefold() in words]
    return frozenset(
        (t.name, c.name) for t in tables for c in t.columns if c.name.casefold() in words
    )


def _adaptations(trials: Trials) -> Iterator[Candidate]:
    precedents = trials.briefing.precedents
    for shot in precedents:
        if adapted := adapt(shot, trials.roles.context):
            draft = trials.appraise(adapted[0], f"Adapted the example “{shot.example.question}”.")
            # Recall's own ranking says more than the skeleton alone.
            fit = RANK * (shot.found.score - precedents[0].found.score)
            yield replace(draft, doubts=draft.doubts + adapted[1], fit=fit, precedent=True)


def _likely_skeletons(analysis: Analysis, recalled: list[Recalled]) -> list[str]:
    """The structures worth trying, likeliest first, less those that differ only in their joins."""
    predicted = [skeleton for skeleton, _ in analysis.sql_skeletons]
    kinds: dict[tuple[str, ...], str] = {}
    for skeleton in predicted + [found.example.outline.sql_skeleton for found in recalled]:
        kinds.setdefault(tuple(essentials(skeleton)), skeleton)
    return list(kinds.values())[:SKELETONS]


def _drafts(trials: Trials, recalled: list[Recalled]) -> Iterator[Candidate]:
    seen = set()
    likely = _likely_skeletons(trials.analysis, recalled)
    # The library may have the right structure only with fewer columns shown.
    wider = [widened(skeleton, more) for skeleton in likely[:3] for more in (1, 2)]
    for skeleton in dict.fromkeys(likely + wider):
        for tree in fill_skeleton(skeleton, trials.roles):
            if tree not in seen:
                seen.add(tree)
                yield trials.appraise(tree, f"Rebuilt the query on the skeleton {skeleton}.")


def _enter_best(trials: Trials, drafts: list[Candidate]) -> None:
    sound = [
        draft
        for draft in drafts
        if _trust(draft, trials) >= POOR
        and DISQUALIFYING.isdisjoint(doubt.kind for doubt in draft.doubts)
    ]
    for draft in sorted(sound, key=lambda draft: -draft.merit)[:RIVALS]:
        trials.enter(draft.sql, draft)
