"""Running jobs elsewhere, with their results in the order in which one process would have had them."""

import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

K = TypeVar("K")
T = TypeVar("T")
R = TypeVar("R")

_log = logging.getLogger("smf")
_LOTS_AHEAD = 2
"""For each worker, so that it has its next lot at hand while memory stays bounded."""


class Job(NamedTuple, Generic[K, T]):
    kept: K
    """Stays in this process, and comes back beside the results."""
    sent: Sequence[T]
    share: float
    """How much of a lot it fills. A lot is enough work to be worth the journey."""


class Workers:
    """This process alone."""

    is_spread = False

    def map(self, function: Callable[[T], R], jobs: Iterable[Job[K, T]]) -> Iterator[tuple[K, list[R]]]:
        """`function` has no effects, so it may run anywhere and more than once."""
        for job in jobs:
            yield job.kept, [function(item) for item in job.sent]

    def close(self) -> None:
        pass


ALONE = Workers()


class Spread(Workers, ABC):
    """What workers fail to do is done here, so a fault of theirs costs time and never changes the result."""

    is_spread = True

    def __init__(self) -> None:
        self._has_warned = False

    @property
    @abstractmethod
    def size(self) -> int:
        """How many lots can run at once."""

    @abstractmethod
    def start(self, function: Callable[[T], R], items: list[T]) -> Callable[[], list[R]]:
        """Returns what waits for the results."""

    def map(self, function: Callable[[T], R], jobs: Iterable[Job[K, T]]) -> Iterator[tuple[K, list[R]]]:
        running: deque[tuple[list[Job[K, T]], Callable[[], list[R]] | None]] = deque()
        for lot in _lots(jobs):
            items = [item for job in lot for item in job.sent]
            running.append((lot, self._attempt(self.start, function, items) if items else None))
            while running and (len(running) > _LOTS_AHEAD * self.size or running[0][1] is None):
                yield from self._finish(function, *running.popleft())
        while running:
            yield from self._finish(function, *running.popleft())

    def _finish(
        self, function: Callable[[T], R], lot: list[Job[K, T]], wait: Callable[[], list[R]] | None
    ) -> Iterator[tuple[K, list[R]]]:
        if wait is None or (results := self._attempt(wait)) is None:
            yield from ALONE.map(function, lot)
            return
        remaining = iter(results)
        for job in lot:
            yield job.kept, [next(remaining) for _ in job.sent]

    def _attempt(self, action: Callable[..., R], *arguments: Any) -> R | None:
        try:
            return action(*arguments)
        # If the fault lies in the job, it is raised again when the job runs here.
        except Exception as failure:  # noqa: BLE001
            if not self._has_warned:
                self._has_warned = True
                _log.warning("Workers failed (%s), so their part is done in this process.", _cause(failure))
            return None


class Unfit(Exception):
    """Workers cannot do the job, for a reason that quotes none of its text."""


def run_lot(function: Callable[[T], R], items: list[T]) -> list[R]:
    return [function(item) for item in items]


def _cause(failure: Exception) -> str:
    """Any other message may quote a file that the gate has not seen."""
    return str(failure) if isinstance(failure, Unfit) else type(failure).__name__


def _lots(jobs: Iterable[Job[K, T]]) -> Iterator[list[Job[K, T]]]:
    lot: list[Job[K, T]] = []
    filled = 0.0
    for job in jobs:
        lot.append(job)
        filled += job.share
        if filled >= 1:
            yield lot
            lot, filled = [], 0.0
    if lot:
        yield lot
