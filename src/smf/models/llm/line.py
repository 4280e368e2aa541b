"""The line to one provider: it turns a request into a call, and the reply into a checked value."""

import json
import threading
from collections.abc import Callable

import httpx2

from smf.models.llm.breaker import Breaker
from smf.models.llm.dialect import Dialect
from smf.models.llm.faults import Fault, Kind
from smf.models.llm.prompts import Request
from smf.models.llm.providers import Provider
from smf.models.llm.shapes import S, parsed, schema_of
from smf.models.llm.truncation import Truncation
from smf.models.llm.wire import Call, Completion, Wire, connection


class Line:
    def __init__(self, provider: Provider, breaker: Breaker) -> None:
        self.provider = provider
        self.breaker = breaker
        self._dialect = Dialect.of(provider)
        self._truncation = Truncation()
        self._lock = threading.Lock()
        self._open: tuple[Wire, httpx2.Client] | None = None

    def exchange(
        self, request: Request[S], data: str, spend: Callable[[], None], tally: Callable[[Completion], None]
    ) -> S:
        """A request that the provider cannot take is reworded, and so are all later ones. Raises `Fault`."""

        def complete(call: Call) -> Completion:
            spend()
            try:
                completion = self._wire().complete(call)
            except Fault as fault:
                raise self._without_key(fault) from None
            tally(completion)
            return completion

        call = self._call(request, data, self._dialect)
        while True:
            try:
                completion = complete(call)
                break
            except Fault as fault:
                if (corrected := call.dialect.corrected(fault, call.longest_reply)) is None:
                    raise
                call = self._call(request, data, corrected)
        self._dialect = call.dialect
        # The hosted vendors, which are those with a key, refuse a prompt that is too long.
        if not self.provider.vendor.key_env:
            self._truncation.check(call, completion.input_tokens, complete)
        if completion.fault:
            raise completion.fault
        value = parsed(completion.text, request.shape)
        if objection := request.objection and request.objection(value):
            raise Fault(Kind.MALFORMED, objection)
        return value

    def close(self) -> None:
        if self._open:
            self._open[1].close()

    def _call(self, request: Request[S], data: str, dialect: Dialect) -> Call:
        schema = schema_of(request.shape, request.choices, bounds=self.provider.vendor.bounds)
        system = request.prompt.text
        if dialect.holding != "schema":
            system += f"\n\nReply with one JSON object that fits this schema:\n{json.dumps(schema)}"
        longest = min(request.longest_reply + self.provider.reasoning_tokens, dialect.highest_cap)
        return Call(request.prompt.name, system, data, schema, dialect, longest)

    def _without_key(self, fault: Fault) -> Fault:
        """Some servers repeat a key that they reject."""
        key = self.provider.key()
        return Fault(fault.kind, fault.detail.replace(key, "[key]"), fault.wait) if key else fault

    def _wire(self) -> Wire:
        with self._lock:
            if self._open is None:
                try:
                    client = connection(self.provider)
                    self._open = _wire_for(self.provider, client), client
                except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
                    raise Fault(Kind.REJECTED, f"its client cannot start ({error})") from None
            return self._open[0]


def _wire_for(provider: Provider, client: httpx2.Client) -> Wire:
    """Each client takes most of a second to import, so only the one in use is."""
    if provider.vendor.wire == "anthropic":
        from smf.models.llm.anthropic_wire import AnthropicWire

        return AnthropicWire(provider, client)
    from smf.models.llm.openai_wire import OpenAIWire

    return OpenAIWire(provider, client)
