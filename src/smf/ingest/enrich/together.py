"""Making several calls at once."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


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
