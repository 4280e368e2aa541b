"""Working out who is asking, from the token alone, and keeping a memory open for each identity."""

import secrets
import threading
from dataclasses import dataclass
from functools import partial

from smf.edits.administration import new_secret
from smf.memory import Memory
from smf.web.errors import Rejected
from smf.web.options import Options
from smf.web.rates import RateLimit

_INDEXING_SECONDS = 3
_BURST_SECONDS = 10
_WRONG_TOKENS_AT_ONCE = 30
_OWN_TOKEN_ID = "00000000"


@dataclass(frozen=True, slots=True)
class Caller:
    identity: str | None
    read_only: bool
    token_id: str | None
    """None for a request that sent no token."""

    @property
    def is_owner(self) -> bool:
        return self.identity is None

    @property
    def has_token(self) -> bool:
        return self.token_id is not None

    @property
    def has_personal_token(self) -> bool:
        return self.token_id not in (None, _OWN_TOKEN_ID)


class Callers:
    def __init__(self, owner: Memory, options: Options) -> None:
        self._owner, self._options = owner, options
        self.own_token = new_secret(_OWN_TOKEN_ID) if options.has_own_token else None
        """It acts as whoever started the server, is stored nowhere, and ends with this run."""
        self._requests = RateLimit(options.rate, options.rate * _BURST_SECONDS)
        self._wrong_tokens = RateLimit(1, _WRONG_TOKENS_AT_ONCE)
        self._memories: dict[tuple[str | None, bool], Memory] = {}
        self._opening = threading.Lock()

    def admit(self, authorization: str | None, address: str) -> Caller:
        """A token that is sent counts even where none is needed, and never as more than it is."""
        caller = self._recognise(authorization, address)
        self._requests.spend(caller.token_id or "")
        return caller

    def memory_of(self, caller: Caller, *, slow: bool = False) -> Memory:
        """A memory does one thing at a time, so slow work gets a second one, and never holds up a search."""
        key = (caller.identity, slow)
        with self._opening:
            if key not in self._memories:
                memory = Memory.open(self._owner.root, identity=caller.identity)
                memory.limit_waiting(indexing=_INDEXING_SECONDS)
                self._memories[key] = memory
            return self._memories[key]

    def close(self) -> None:
        with self._opening:
            while self._memories:
                self._memories.popitem()[1].close()

    def _recognise(self, authorization: str | None, address: str) -> Caller:
        options = self._options
        refusal = partial(Rejected, 401, headers={"WWW-Authenticate": "Bearer"})
        source = (
            "Each start of the server prints an address that ends in a new token."
            if self.own_token
            else "Ask whoever runs this server for a token."
        )
        if authorization is None:
            if options.needs_tokens:
                raise refusal("This server needs a token, sent as `Authorization: Bearer TOKEN`.", source)
            return Caller(options.identity, options.read_only, None)
        scheme, _, secret = (part.strip() for part in authorization.strip().partition(" "))
        if scheme.lower() == "bearer":
            if self.own_token and secrets.compare_digest(secret.encode(), self.own_token.encode()):
                return Caller(options.identity, options.read_only, _OWN_TOKEN_ID)
            if token := self._owner.token_for(secret):
                return Caller(token.identity, token.read_only or options.read_only, token.id)
        self._wrong_tokens.spend(address)
        raise refusal("That token is unknown, revoked or expired.", source)
