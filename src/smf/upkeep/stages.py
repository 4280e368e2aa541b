"""Keeping, showing and resetting one person's stage learners."""

from __future__ import annotations

from typing import TYPE_CHECKING

from smf.index.traces import Traces
from smf.recall.learner import SAMPLES_NEEDED, Learner
from smf.store.tuning import Tuning

if TYPE_CHECKING:
    from smf.upkeep.results import Report


def load(traces: Traces, mode: str) -> Learner:
    select = "SELECT queries, channels, numbers FROM stages WHERE who = ? AND mode = ?"
    return Learner(*next(iter(traces.usage.rows(select, traces.who, mode)), ()))


def save(traces: Traces, mode: str, learner: Learner) -> None:
    traces.usage.run(
        "INSERT OR REPLACE INTO stages VALUES (?, ?, ?, ?, ?)", traces.who, mode, *learner.stored()
    )


def reset(traces: Traces) -> None:
    if traces.usage.exists():
        traces.usage.run("DELETE FROM stages WHERE who = ?", traces.who)


def report(traces: Traces, tuning: Tuning) -> Report:
    from smf.upkeep.results import Report, Stage

    modes = traces.usage.rows("SELECT mode FROM stages WHERE who = ? ORDER BY queries DESC, mode", traces.who)
    learners = {mode: load(traces, mode) for (mode,) in modes}
    rows = tuple(
        Stage(mode, name, *learner.report(name), learner.queries)
        for mode, learner in learners.items()
        for name in learner.names
    )
    return Report("stages", rows, len(rows), {"enabled": tuning.learner, "samples_needed": SAMPLES_NEEDED})
