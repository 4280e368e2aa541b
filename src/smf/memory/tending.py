"""What keeps a memory useful over the years: feedback, the gardener and its reports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from smf.memory.base import MemoryBase

if TYPE_CHECKING:
    from smf.upkeep.results import Gardened, Report, Strength


class Tending(MemoryBase):
    def feedback(self, ref: str, kind: str = "useful") -> Strength:
        """Say what an entity or passage is to you: useful, unhelpful, read, cited, pin or unpin."""
        from smf.upkeep import feedback

        return feedback.give(self._workspace, ref, kind)

    def mark_read(self, ref: str) -> None:
        """As `feedback(ref, "read")`, for a program that shows things to someone: it only logs a failure."""
        from smf.upkeep import feedback

        feedback.notice(self._workspace, [ref], feedback.READ)

    def garden(self, *, dry_run: bool = False) -> Gardened:
        """Repair, merge, prune, learn shortcuts, and renew summaries, importance and communities."""
        from smf.upkeep.garden.run import garden

        with self._workspace.in_steps("What it had done until then is kept."):
            return garden(self._workspace, dry_run=dry_run)

    def inspect(
        self, report: str, subject: str | None = None, *, limit: int = 20, zone: str | None = None
    ) -> Report:
        """One of the reports that `smf inspect --help` lists."""
        from smf.upkeep.reports import inspect

        return inspect(self._workspace, report, subject, limit, zone)

    def reset_stages(self) -> None:
        """Make the stage learner start again, for this identity."""
        from smf.upkeep import stages
        from smf.upkeep.traces import Traces

        with self._workspace.alone():
            stages.reset(Traces(self._workspace))
