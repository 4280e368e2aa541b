"""Work that goes on beside a search, where there is a core to spare."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from smf.models.runtime import cores

T = TypeVar("T")


class Aside(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._done: list[T] = []
        self._thread = threading.Thread(target=self._try, name="smf-recall")
        if cores() > 1:
            # A process at its limit of threads does the work itself.
            with suppress(RuntimeError):
                self._thread.start()

    def result(self) -> T:
        if self._thread.is_alive():
            self._thread.join()
        return self._done[0] if self._done else self._work()

    def _try(self) -> None:
        # `result` tries again, and so raises the error where it can be reported.
        with suppress(Exception):
            self._done.append(self._work())
