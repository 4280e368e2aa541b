"""One search by one person, with what their use has taught."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter

from smf.index.usage import UsageFailed
from smf.index.view import View
from smf.models.runtime import Models
from smf.recall import warmth
from smf.recall.engine import recall
from smf.recall.habits import Habits, Settle
from smf.recall.learner import Sample, query_features, stage_losses, stage_of
from smf.recall.ranking import Ranked, Rounds, Scored
from smf.recall.request import Recalled, Request
from smf.recall.search import Channel, Search
from smf.recall.warmth import SHORTCUTS, WARMTH
from smf.store.tuning import tuning_of
from smf.upkeep import audit, stages
from smf.workspace.workspace import Workspace

LEARNER = "learner"
SWITCHES = (WARMTH, SHORTCUTS, LEARNER)
"""A caller enables and disables these as they do channels."""
# Nothing is found without the first, and the others run only for a query that plainly asks for them.
_NEVER_SKIPPED = ("words", "exact", "time", "summaries")


@dataclass(slots=True)
class _Run:
    may_skip: bool = True
    mode: str = ""
    audited: str = ""
    skipped: Sequence[str] = ()
    sampled: Sequence[str] = ()
    """The channels whose worth is to be measured."""
    sample: Sample | None = None


class Experience(Habits):
    """`search` may run more than once, inside a read; `keep` then stores what the last run showed."""

    def __init__(self, workspace: Workspace, request: Request) -> None:
        self._workspace = workspace
        self._asked = request
        self._request = replace(request, enable=_channels(request.enable), disable=_channels(request.disable))
        self._on: set[str] = set()
        self._run = _Run()

    def search(self, view: View, models: Models) -> Recalled:
        try:
            return self._search(view, models)
        except UsageFailed as error:
            self._on = set()
            recalled = recall(view, self._request, models)
            return replace(
                recalled, notices=(*recalled.notices, f"Recall went on without warmth: {error.message}")
            )

    def keep(self) -> None:
        """A search has its answer by now, so a record that cannot be written is only dropped."""
        if not self._on:
            return
        try:
            with self._workspace.alone(), self._traces.usage.transaction():
                if self._run.audited:
                    audit.append(self._traces, self._workspace.now(), self._run.mode, self._run.audited)
                if LEARNER in self._on:
                    self._teach()
        except UsageFailed as error:
            import logging

            logging.getLogger("smf").warning("This search was not logged: %s", error.message)

    def choose(self, search: Search, channels: list[Channel]) -> list[Channel]:
        run, tuning = self._run, self._tuning
        run.mode = search.query.mode.name
        if LEARNER not in self._on:
            return channels
        learner, needed = stages.load(self._traces, run.mode), (*_NEVER_SKIPPED, *self._request.enable)
        optional = {stage_of(channel.name) for channel in channels}.difference(map(stage_of, needed))
        if run.may_skip:
            features = search.once(query_features)
            run.skipped = learner.skips(features, optional, tuning.latency_price, tuning.budget_ms / 1000)
        running = sorted(optional.difference(run.skipped))
        run.sampled = running if learner.wants_sample(running) else []
        return [channel for channel in channels if stage_of(channel.name) not in run.skipped]

    def observe(self, rounds: Rounds, first: Scored, second: Scored) -> None:
        if self._run.sampled and (losses := stage_losses(rounds, first, second, self._run.sampled)):
            seconds = dict.fromkeys(map(stage_of, rounds.seconds), 0.0)
            for channel, spent in rounds.seconds.items():
                seconds[stage_of(channel)] += spent
            self._run.sample = Sample(rounds.search.once(query_features), losses, seconds, 0.0)

    def adjust(self, search: Search, ranked: list[Ranked], settle: Settle) -> list[Ranked]:
        moved = warmth.warmed(self._traces, ranked) if WARMTH in self._on else ranked
        moved = warmth.with_shortcuts(self._traces, search, moved) if SHORTCUTS in self._on else moved
        without = settle(ranked)
        is_same = len(moved) == len(ranked) and all(a is b for a, b in zip(moved, ranked, strict=True))
        final = without if is_same else settle(sorted(moved, key=lambda one: -round(one.hit.score, 4)))
        if self._on - {LEARNER}:
            self._run.audited = audit.compared(without, final, self._request.limit)
        return final

    def _search(self, view: View, models: Models) -> Recalled:
        self._traces, self._tuning = self._workspace.traces(), tuning_of(self._workspace.store.settings)
        wanted = {name for name in SWITCHES if getattr(self._tuning, name) or name in self._asked.enable}
        self._on = wanted.difference(self._asked.disable, () if self._traces.any() else (WARMTH, SHORTCUTS))
        if not self._on:
            return recall(view, self._request, models)
        recalled = self._timed(view, models, may_skip=True)
        if self._run.skipped and not recalled.hits:
            recalled = self._timed(view, models, may_skip=False)
        return replace(recalled, explanation=replace(recalled.explanation, skipped=tuple(self._run.skipped)))

    def _timed(self, view: View, models: Models, *, may_skip: bool) -> Recalled:
        self._run = _Run(may_skip)
        started = perf_counter()
        recalled = recall(view, self._request, models, self)
        self._run.sample = self._run.sample and replace(self._run.sample, whole=perf_counter() - started)
        return recalled

    def _teach(self) -> None:
        learner = stages.load(self._traces, self._run.mode)
        learner.count(self._run.skipped)
        if self._run.sample:
            learner.learn(self._run.sample, self._run.skipped)
        stages.save(self._traces, self._run.mode, learner)


def _channels(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name not in SWITCHES)
