"""Sending a request down a chain until a provider answers it."""

import json
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, Protocol

from smf.domain.passages import digest
from smf.models.llm.breaker import Breaker, Health
from smf.models.llm.chains import Chains
from smf.models.llm.faults import ABOUT_THE_REQUEST, Fault, Kind, NoReply, Unavailable, Unusable
from smf.models.llm.line import Line
from smf.models.llm.prompts import Request, quoted
from smf.models.llm.shapes import S, parsed, schema_of
from smf.models.llm.usage import Meter
from smf.models.llm.wire import Completion

FIRST_BACKOFF = 0.5
LONGEST_WAIT = 65.0
"""Long enough for a limit by the minute to pass."""
_TRIAL_POLL = 0.05
_STRIKES = 2


class Cache(Protocol):
    def get(self, key: str) -> str | None: ...

    def put(self, key: str, reply: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Reply(Generic[S]):
    value: S
    model: str
    prompt: str
    """Its name and version."""


class Router:
    """It lasts for one command, and may be called from several threads."""

    def __init__(
        self,
        chains: Chains,
        mask: Callable[[str], str],
        cache: Cache,
        health: dict[str, Health],
        clock: Callable[[], float] = time.time,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.chains = chains
        self.meter = Meter(chains.max_calls)
        self.mask = mask
        self.cache = cache
        self.persists = True
        """Whether to send a request again that a model has already made nothing of, twice."""
        self._clock = clock
        self._sleep = sleep
        self._lines = {
            provider.identity: Line(provider, Breaker(health.setdefault(provider.identity, Health()), clock))
            for provider in chains.providers
        }

    def send(self, request: Request[S]) -> Reply[S]:
        """Raises `NoReply`."""
        cleared = [
            provider for provider in self.chains.of(request.tier) if provider.may_be_sent(request.level)
        ]
        if not cleared:
            raise Unavailable(f"No provider in the {request.tier} chain may be sent {request.level} text.")
        lines = [self._lines[provider.identity] for provider in cleared]
        data = quoted(request.data, self.mask)
        return self._cached(request, data, lines) or self._fresh(request, data, lines)

    def close(self) -> None:
        for line in self._lines.values():
            line.close()

    def _cached(self, request: Request[S], data: str, lines: Sequence[Line]) -> Reply[S] | None:
        for line in lines:
            if held := self.cache.get(_key(request, data, line)):
                self.meter.add(line.provider.label, cached=1)
                return Reply(parsed(held, request.shape), line.provider.label, request.prompt.version)
        return None

    def _fresh(self, request: Request[S], data: str, lines: Sequence[Line]) -> Reply[S]:
        """Every provider gets a turn before any is tried again."""
        faults = {line: Fault(Kind.REJECTED, why) for line in lines if (why := line.provider.why_skipped())}
        for line in () if self.persists else lines:
            if len(strikes := self._strikes(request, data, line)) >= _STRIKES:
                faults[line] = Fault(Kind[strikes[-1]], "it failed on this before; `smf enrich` tries again")
        retries = 0
        while hopeful := [line for line in lines if line not in faults or faults[line].kind is Kind.OUTAGE]:
            tried, reply = self._round(request, data, hopeful, faults)
            if reply:
                return reply
            retries += tried
            if retries > self.chains.retries:
                for line in hopeful:
                    if line in faults and faults[line].kind is Kind.OUTAGE:
                        line.breaker.give_up()
                break
            hopeful = [line for line in hopeful if line not in faults or faults[line].kind is Kind.OUTAGE]
            if (pause := self._pause(hopeful, retries)) is None:
                break
            self._sleep(pause)
        raise _failure(lines, faults)

    def _round(
        self, request: Request[S], data: str, lines: Sequence[Line], faults: dict[Line, Fault]
    ) -> tuple[bool, Reply[S] | None]:
        tried: set[Line] = set()
        for last_resort in (False, True):
            for line in lines:
                if line not in tried and line.breaker.admit(last_resort=last_resort):
                    tried.add(line)
                    try:
                        return True, self._exchange(request, data, line)
                    except Fault as fault:
                        faults[line] = fault
        return bool(tried), None

    def _exchange(self, request: Request[S], data: str, line: Line) -> Reply[S]:
        label, began = line.provider.label, self._clock()
        try:
            value = line.exchange(
                request, data, partial(self.meter.spend, label), partial(self._tally, label)
            )
            line.breaker.succeeded()
        except Fault as fault:
            line.breaker.failed(fault, began)
            if fault.kind in ABOUT_THE_REQUEST:
                strikes = [*self._strikes(request, data, line), fault.kind.name][-_STRIKES:]
                self.cache.put(f"{_key(request, data, line)} failed", " ".join(strikes))
            raise
        finally:
            line.breaker.withdraw()
        self.cache.put(_key(request, data, line), value.model_dump_json())
        return Reply(value, label, request.prompt.version)

    def _strikes(self, request: Request[S], data: str, line: Line) -> list[str]:
        return (self.cache.get(f"{_key(request, data, line)} failed") or "").split()

    def _tally(self, label: str, completion: Completion) -> None:
        self.meter.add(label, input_tokens=completion.input_tokens, output_tokens=completion.output_tokens)

    def _pause(self, lines: Sequence[Line], retries: int) -> float | None:
        """Until the first provider is worth another try; None when none will be soon."""
        backoff = min(FIRST_BACKOFF * 2 ** max(retries - 1, 0), LONGEST_WAIT) * random.uniform(0.75, 1)
        pauses = [
            _TRIAL_POLL if breaker.on_trial else breaker.held_for() or backoff
            for breaker in (line.breaker for line in lines)
            if breaker.health.open_until <= self._clock() and breaker.held_for() <= LONGEST_WAIT
        ]
        return min(pauses, default=None)


def _key(request: Request[S], data: str, line: Line) -> str:
    settings = json.dumps([schema_of(request.shape, {}, bounds=True), line.provider.options], sort_keys=True)
    return digest(line.provider.identity, request.prompt.text, settings, data)


def _failure(lines: Sequence[Line], faults: dict[Line, Fault]) -> NoReply:
    reasons = "; ".join(
        f"{line.provider.label}: {faults[line].detail if line in faults else line.breaker.health.reason}"
        for line in lines
    ).rstrip(".")
    if any(fault.kind in ABOUT_THE_REQUEST for fault in faults.values()):
        divisible = any(fault.kind in (Kind.TOO_LONG, Kind.REFUSED) for fault in faults.values())
        return Unusable(f"No model gave a usable reply ({reasons}).", divisible=divisible)
    return Unavailable(f"No model is available ({reasons}).")
