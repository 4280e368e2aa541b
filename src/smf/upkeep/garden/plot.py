"""One run of the gardener: what its steps share, and how each of them writes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from smf.upkeep.results import Task
from smf.upkeep.settings import Tuning
from smf.workspace.draft import Draft
from smf.workspace.workspace import Workspace

T = TypeVar("T")

GARDEN = "garden"
RELINK = "relink"
"""The action in provenance by which the gardener changes an edge."""
_BATCH = 50


@dataclass(frozen=True, slots=True)
class Plot:
    workspace: Workspace
    tuning: Tuning
    today: float
    dry_run: bool

    def write(
        self, items: Sequence[T], act: Callable[[Draft, Sequence[T]], Iterable[Task]], batch: int = _BATCH
    ) -> list[Task]:
        """The lock is held for one batch. Others write in between, so `act` must look again."""

        def drafted(part: Sequence[T], draft: Draft) -> list[Task]:
            draft.edits.batch.action = GARDEN
            return list(act(draft, part))

        parts = (items[start : start + batch] for start in range(0, len(items), batch))
        return [
            task
            for part in parts
            for task in self.workspace.write(partial(drafted, part), dry_run=self.dry_run)
        ]

    def write_index(self, action: Callable[[], None]) -> None:
        index = self.workspace.index

        def attempt() -> None:
            index.refresh()
            with index.store.reading(), index.lock.hold(), index.db.transaction():
                action()

        if not self.dry_run:
            self.workspace.with_index(attempt)
