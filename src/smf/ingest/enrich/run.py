"""Taking a memory through the model stages: estimated first, capped, and resumed wherever it stopped."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from smf.domain.errors import Refused
from smf.ingest.enrich import evolution, extraction, names, summaries
from smf.ingest.enrich.jobs import Job, Outcome, Remit
from smf.ingest.enrich.results import EVOLUTION, EXTRACTION, NAMES, SUMMARIES, Enriched, Estimate
from smf.ingest.enrich.together import together
from smf.models.llm.faults import CapReached, NoReply, Unusable
from smf.models.llm.router import Router

STAGES: dict[str, Callable[[Remit], Iterator[Job]]] = {
    EXTRACTION: extraction.plan,
    NAMES: names.plan,
    EVOLUTION: evolution.plan,
    SUMMARIES: summaries.plan,
}
_DEEPEST_HALVING = 4
_MOST_NOTICES = 3


@dataclass(slots=True)
class Run:
    remit: Remit
    router: Router
    _counts: Counter[str] = field(default_factory=Counter)
    _failures: list[Exception] = field(default_factory=list)

    def through(self, estimated: Estimate, on_progress: Callable[[int, int], None] | None) -> Enriched:
        """A job that fails stays pending, and the others go on: they may have another chain or level."""
        workspace, meter = self.remit.workspace, self.router.meter
        for plan in STAGES.values():
            jobs = self._until_capped(plan(self.remit))
            with closing(together(self._attempt, jobs, self.remit.chains.concurrency)) as done:
                for outcome in (outcome for outcomes in done for outcome in outcomes):
                    try:
                        self._counts.update(workspace.write(outcome))
                    except Refused as refusal:
                        self._failures.append(refusal)
                    if on_progress:
                        on_progress(meter.calls, max(min(estimated.calls, meter.max_calls), meter.calls))
        workspace.with_index(workspace.index.send_words)
        counts = (self._counts[name] for name in ("findings", "dropped", "names", "verdicts", "summaries"))
        findings, dropped, named, verdicts, summarised = counts
        return Enriched(
            estimated,
            findings,
            dropped,
            named,
            verdicts,
            summarised,
            complete=not self._failures,
            failed=sum(not isinstance(failure, CapReached) for failure in self._failures),
            usage=meter.usage,
            notices=self._notices(),
        )

    @property
    def is_capped(self) -> bool:
        return any(isinstance(failure, CapReached) for failure in self._failures)

    def _until_capped(self, jobs: Iterator[Job]) -> Iterator[Job]:
        while not self.is_capped and (job := next(jobs, None)):
            yield job

    def _attempt(self, job: Job, depth: int = 0) -> Sequence[Outcome]:
        try:
            return [job.run(self.router)]
        except NoReply as failure:
            may_halve = isinstance(failure, Unusable) and failure.divisible and depth < _DEEPEST_HALVING
            if halves := job.halves() if may_halve else ():
                return [
                    outcome
                    for outcomes in map(partial(self._attempt, depth=depth + 1), halves)
                    for outcome in outcomes
                ]
            self._failures.append(failure)
            return []

    def _notices(self) -> tuple[str, ...]:
        reasons = list(dict.fromkeys(map(str, self._failures)))[:_MOST_NOTICES]
        resume = "`smf enrich` goes on from here"
        if self.is_capped:
            resume += ", and --max-calls raises the cap"
        return (*reasons, f"All text is stored and searchable. {resume}.") if reasons else ()
