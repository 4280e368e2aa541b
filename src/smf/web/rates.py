"""Limiting how often each client may ask."""

import math
import time
from collections.abc import Callable

from smf.web.errors import Rejected

_MOST_CLIENTS = 10_000


class RateLimit:
    """A bucket for each client, which holds `burst` requests and refills at `rate` a second."""

    def __init__(self, rate: float, burst: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._burst, self._clock = rate, max(burst, 1), clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, client: str) -> None:
        now = self._clock()
        left, then = self._buckets.pop(client, (self._burst, now))
        left = min(left + (now - then) * self._rate, self._burst)
        self._buckets[client] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > _MOST_CLIENTS:
            del self._buckets[next(iter(self._buckets))]
        if left < 1:
            wait = math.ceil((1 - left) / self._rate)
            raise Rejected(429, "Too many requests.", f"Try again in {wait} s.", {"Retry-After": str(wait)})
