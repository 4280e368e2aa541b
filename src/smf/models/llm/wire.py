"""What a wire format takes and gives, and the connection that both vendors' clients are handed."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from smf.models.llm.dialect import Dialect
from smf.models.llm.faults import Fault, Kind
from smf.models.llm.providers import Provider

B = TypeVar("B", bound=BaseModel)

_LONGEST_CONNECT = 10
_LARGEST_BODY = 8 << 20
_PLAIN_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent", "anthropic-version"}
_CLIENTS_OWN_HEADER = "x-stainless-raw-response"


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    system: str
    user: str
    schema: dict[str, Any]
    dialect: Dialect
    longest_reply: int


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    input_tokens: int
    output_tokens: int
    fault: Fault | None = None
    """A refusal or a cut-off reply is still paid for, so it comes with its tokens."""


class Wire(Protocol):
    def complete(self, call: Call) -> Completion:
        """Raises `Fault`."""


def connection(provider: Provider) -> httpx2.Client:
    """It goes to the provider's address alone, with that provider's key alone, and ends on time."""
    key = provider.key()
    anthropic = provider.vendor.wire == "anthropic"
    credentials: Mapping[str, str] = {"x-api-key": key} if anthropic else {"authorization": f"Bearer {key}"}

    def sending(request: httpx2.Request) -> None:
        # The clients add headers from the environment, which were meant for their own vendor.
        for name in set(request.headers) - _PLAIN_HEADERS - {_CLIENTS_OWN_HEADER}:
            del request.headers[name]
        request.headers.update(credentials if key else {})
        request.extensions = {**request.extensions, "deadline": time.monotonic() + provider.timeout}

    def receiving(response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _Bounded(response.stream, response.request.extensions["deadline"])

    return httpx2.Client(
        timeout=timeout_of(provider),
        follow_redirects=False,
        trust_env=not provider.is_local,
        event_hooks={"request": [sending], "response": [receiving]},
    )


def timeout_of(provider: Provider) -> httpx2.Timeout:
    return httpx2.Timeout(provider.timeout, connect=min(provider.timeout, _LONGEST_CONNECT))


def unreachable(provider: Provider, error: Exception) -> Fault:
    cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__
    if isinstance(cause, httpx2.TimeoutException):
        return Fault(Kind.HUNG, f"no reply within {provider.timeout:g} s")
    if isinstance(cause, httpx2.ConnectError):
        return Fault(Kind.OUTAGE, f"cannot connect to {provider.base_url}")
    return Fault(Kind.OUTAGE, "the connection broke")


def envelope(body: bytes, model: type[B]) -> B:
    try:
        return model.model_validate_json(body)
    except ValidationError:
        raise Fault(Kind.OUTAGE, "what came back is not this API's reply") from None


class _Bounded(httpx2.SyncByteStream):
    """The client's time-out is for each read, which a reply that drips would never meet."""

    def __init__(self, stream: httpx2.SyncByteStream, deadline: float) -> None:
        self._stream = stream
        self._deadline = deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            size += len(chunk)
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("too slow")
            if size > _LARGEST_BODY:
                raise httpx2.ReadError("too large")
            yield chunk

    def close(self) -> None:
        self._stream.close()
