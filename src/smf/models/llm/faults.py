"""The ways in which a call fails, told apart by what is worth doing next."""

import re
from enum import Enum, auto
from typing import Any

from smf.domain.errors import StorageError
from smf.domain.names import one_line

_LONGEST_DETAIL = 200
_LONGEST_WAIT = 86_400
_BUSY = (408, 409, 425, 498)  # Groq answers 498 when its flex tier is full.
_OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit balance|billing_(?:error|hard_limit)")
_BAD_GENERATION = re.compile(r"json_validate_failed|failed_generation")
_TOO_LONG = re.compile(
    r"context[_ ](?:length|size|window)|too long|request too large|reduce the length|maximum number of tokens"
)
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt")
_NO_SCHEMAS = re.compile(r"response_format|json_schema|json_object|output_config|output format|json mode")
_CAP = re.compile(r"max_?(?:completion_?|output_?|new_)?tokens")
_UNKNOWN = re.compile(r"unsupported|not supported|unrecogni[sz]ed|unknown|not permitted|unexpected")
_INPUT = re.compile(r"input|prompt|messages")
_SAMPLING = re.compile(r"temperature|reasoning|think")
_RETRY_DELAY = re.compile(r"""retryDelay["']: ["']([0-9]+(?:\.[0-9]+)?)s""")


class Kind(Enum):
    OUTAGE = auto()
    """Worth trying again shortly."""
    HUNG = auto()
    """An outage that is too slow to try again at once."""
    REJECTED = auto()
    """The key, the account or the model's name is wrong, so no call will do better."""
    FORMAT = auto()
    """The model cannot be held to a schema in this way."""
    CAP_NAME = auto()
    """It has another name for the cap on a reply's length."""
    CAP_SIZE = auto()
    """The cap is more than the model can write."""
    SAMPLING = auto()
    """It does not take the temperature or the setting for thinking."""
    TOO_LONG = auto()
    MALFORMED = auto()
    REFUSED = auto()


ABOUT_THE_REQUEST = frozenset({Kind.TOO_LONG, Kind.MALFORMED, Kind.REFUSED})
PASSING = frozenset({Kind.OUTAGE, Kind.HUNG})


class Fault(Exception):
    """One provider failed one call."""

    def __init__(self, kind: Kind, detail: str, wait: float | None = None) -> None:
        super().__init__(detail)
        self.kind = kind
        self.detail = detail
        self.wait = wait


class NoReply(StorageError):
    """A whole chain failed."""


class Unavailable(NoReply):
    """No provider could be reached."""


class Unusable(NoReply):
    """A provider was reached, but made nothing usable of this request; another request may do better."""

    def __init__(self, message: str, *, divisible: bool) -> None:
        super().__init__(message)
        self.divisible = divisible
        """Whether a part of the request might succeed where the whole did not."""


class CapReached(NoReply):
    """This command has made as many calls as it may."""


def from_status(status: int, body: Any, retry_after: float | None) -> Fault:
    """Classify an HTTP error. Vendors agree on few codes, so a 400 is told apart by its words."""
    words = str(body).lower()
    said = "".join(filter(str.isprintable, one_line(_message(body), _LONGEST_DETAIL)))
    detail = f"HTTP {status}: {said}".removesuffix(": ")
    if _OUT_OF_CREDIT.search(words):
        return Fault(Kind.REJECTED, detail)
    if status in (400, 422) and _CAP.search(said.lower()) and not _BAD_GENERATION.search(words):
        if _UNKNOWN.search(said.lower()):
            return Fault(Kind.CAP_NAME, detail)
        # A limit on the input and the reply together is met by sending less.
        return Fault(Kind.TOO_LONG if _INPUT.search(said.lower()) else Kind.CAP_SIZE, detail)
    # OpenAI answers 429 to a request that is larger than a whole minute's allowance.
    if status == 413 or (status in (400, 422, 429, 500) and _TOO_LONG.search(words)):
        return Fault(Kind.TOO_LONG, detail)
    if status == 429 or status in _BUSY or status >= 500:
        return Fault(Kind.OUTAGE, detail, _wait(retry_after, str(body)))
    if status in (400, 422):
        # These may repeat what was sent or generated, which must not reach a log or a status line.
        if _BAD_GENERATION.search(words):
            return Fault(Kind.MALFORMED, "its reply did not fit the schema")
        if _FILTERED.search(words):
            return Fault(Kind.REFUSED, "it refused the request")
        if _NO_SCHEMAS.search(words):
            return Fault(Kind.FORMAT, detail)
        if _SAMPLING.search(said.lower()):
            return Fault(Kind.SAMPLING, detail)
    return Fault(Kind.REJECTED, detail)


def _message(body: Any) -> str:
    """An error's message. Gemini wraps it in a list; the others nest it under `error`, or not at all."""
    if isinstance(body, list):
        return _message(body[0]) if body else ""
    if isinstance(body, dict):
        return _message(body.get("error") or body.get("message") or body.get("detail"))
    return body if isinstance(body, str) and not body.lstrip().startswith("<") else ""


def _wait(retry_after: float | None, body: str) -> float | None:
    """How long the provider asks to be left alone. Gemini says so in the body, and not in a header."""
    if retry_after is None and (delay := _RETRY_DELAY.search(body)):
        retry_after = float(delay[1])
    return None if retry_after is None else min(max(retry_after, 0), _LONGEST_WAIT)
