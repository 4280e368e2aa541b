"""Making several slow calls at once, on threads."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from smf.cluster.workers import Job, Workers

K = TypeVar("K")
T = TypeVar("T")
R = TypeVar("R")


class Threads(Workers):
    """Workers for jobs that mostly wait. Closing them cancels the jobs that have not begun."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._running: list[Generator[Any, None, None]] = []

    def map(self, function: Callable[[T], R], jobs: Iterable[Job[K, T]]) -> Iterator[tuple[K, list[R]]]:
        results = together(lambda job: (job.kept, [function(item) for item in job.sent]), jobs, self._width)
        self._running.append(results)
        return results

    def close(self) -> None:
        while self._running:
            self._running.pop().close()


def together(work: Callable[[T], R], items: Iterable[T], width: int) -> Generator[R, None, None]:
    """The results in order. Items are drawn lazily, and only a little ahead of the result that is awaited.

    The threads are daemons, unlike an executor's, so that Ctrl-C need not wait for a provider.
    """
    waiting: queue.SimpleQueue[tuple[T, Future[R]] | None] = queue.SimpleQueue()
    ahead: list[Future[R]] = []

    def serve() -> None:
        while job := waiting.get():
            item, future = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(item))
                except BaseException as error:  # noqa: BLE001 - raised again by `result`
                    future.set_exception(error)

    for _ in range(width):
        threading.Thread(target=serve, daemon=True).start()
    try:
        for item in items:
            ahead.append(Future())
            waiting.put((item, ahead[-1]))
            if len(ahead) >= 2 * width:
                yield ahead.pop(0).result()
        while ahead:
            yield ahead.pop(0).result()
    finally:
        for future in ahead:
            future.cancel()
        for _ in range(width):
            waiting.put(None)
