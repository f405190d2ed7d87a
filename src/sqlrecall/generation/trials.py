"""Put queries through repair, the check and a short run, and keep those that pass."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp

from sqlrecall.database.results import Result
from sqlrecall.errors import QueryError, QueryTimeoutError
from sqlrecall.generation.amendments import amend
from sqlrecall.generation.judging.candidates import Candidate, is_empty, structure_fit
from sqlrecall.generation.judging.doubts import SETTLED_BY_PRECEDENT, find_doubts
from sqlrecall.generation.judging.reading import Doubt, Reading
from sqlrecall.generation.judging.roles import Roles
from sqlrecall.generation.judging.wishes import computes
from sqlrecall.generation.prompting.briefing import Briefing
from sqlrecall.generation.repair import Repaired, as_written, repair
from sqlrecall.question.skeletons import template_and_skeleton
from sqlrecall.settings import Settings
from sqlrecall.types import Analysis, Trace

TRIAL_SECONDS = 2.0
NO_ROWS = Doubt("no rows", "", 1)


@dataclass
class Trials:
    roles: Roles
    analysis: Analysis
    briefing: Briefing
    settings: Settings
    trace: Trace
    run: bool
    small: bool  # the model
    candidates: list[Candidate] = field(default_factory=list)

    def enter(self, sql: str, made: Candidate | None = None) -> QueryError | None:
        """Make `sql` a candidate, or say why not. `made` is its appraisal, if we built it."""
        with self.trace.step("check", sql=sql) as step:
            try:
                candidate = self._try(sql, made)
            except QueryError as error:
                step.details["error"] = str(error)
                return error
            self.candidates.append(candidate)
            step.details.update(
                sql=candidate.sql,
                repairs=list(candidate.repairs),
                doubts=[
                    f"{doubt.kind} {doubt.about}".strip()
                    for doubt in candidate.doubts
                    if doubt.penalty >= 0.5
                ],
                merit=round(candidate.merit, 2),
            )
        return None

    def appraise(self, tree: exp.Query, *notes: str) -> Candidate:
        """What can be said of a query without the engine."""
        doubts = find_doubts(Reading(tree, self.roles, self.briefing.background))
        template, skeleton = template_and_skeleton(tree)
        if template in self._confirmed_templates:
            doubts = [doubt for doubt in doubts if doubt.kind not in SETTLED_BY_PRECEDENT]
        # No skeleton of plain queries is a reason to doubt one that does more.
        fit = 0.0 if computes(tree) else structure_fit(skeleton, self.analysis.sql_skeletons)
        return Candidate(self.roles.context.text(tree), tree, doubts, fit, notes)

    def _try(self, sql: str, made: Candidate | None) -> Candidate:
        mend = repair if self.settings.repair else as_written
        sql, tree, repairs = mend(sql, self.roles.context)
        if self.small and self.settings.repair and not made:
            sql, tree, repairs = self._amended(Repaired(sql, tree, repairs))
        appraised = made or self.appraise(tree)
        result = self._run_briefly(sql) if self.run else None
        doubts = [*appraised.doubts, NO_ROWS] if result and is_empty(result) else appraised.doubts
        return replace(
            appraised,
            sql=sql,
            tree=tree,
            doubts=doubts,
            repairs=(*appraised.repairs, *repairs),
            result=result,
            by_model=not made,
        )

    def _amended(self, query: Repaired) -> Repaired:
        tree, notes = amend(query.tree, self.roles, self.briefing)
        if notes:
            with suppress(QueryError):
                checked = as_written(self.roles.context.text(tree), self.roles.context)
                return checked._replace(notes=(*query.notes, *notes))
        return query

    def _run_briefly(self, sql: str) -> Result | None:
        seconds = min(TRIAL_SECONDS, self.settings.timeout)
        try:
            return self.roles.context.database.run(sql, timeout=seconds, cancel=self.trace.cancel)
        except QueryTimeoutError:
            return None

    @cached_property
    def _confirmed_templates(self) -> set[str]:
        return {shot.example.outline.sql_template for shot in self.briefing.precedents}
