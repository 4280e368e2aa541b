"""Giving one command its router, with this memory's settings, gate, cache and breakers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

from smf.domain.errors import StorageError
from smf.index import replies
from smf.index.database import Database
from smf.models.llm.limits import load_health, save_health
from smf.models.llm.providers import Chains, chains_in
from smf.workspace.workspace import Workspace

if TYPE_CHECKING:
    from smf.models.llm.router import Router

T = TypeVar("T")

_EXTRA = ("pydantic", "httpx2", "openai", "anthropic")


def chains_of(workspace: Workspace) -> Chains | None:
    with workspace.alone():
        return chains_in(workspace.store)


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise StorageError(
            "smf.toml names a language model, but the clients are not installed.",
            "Install them: pip install 'smf-memory[llm]'",
        )


@contextmanager
def calling(workspace: Workspace, chains: Chains) -> Iterator[Router]:
    """Enter it before reading what will be sent. Never send from inside a read or a write."""
    require_extra()
    from smf.models.llm.router import Router

    cache = ReplyCache(workspace)
    health = load_health(workspace.index.home)
    router = Router(chains, workspace.gate.cover, cache, health)
    try:
        yield router
    finally:
        router.close()
        save_health(workspace.index.home, health)


class ReplyCache:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._epoch = self._with_rows(replies.epoch)

    def get(self, key: str) -> str | None:
        return self._with_rows(lambda db: replies.get(db, key))

    def put(self, key: str, reply: str) -> None:
        self._with_rows(lambda db: replies.put(db, key, reply, self._epoch))

    def _with_rows(self, action: Callable[[Database], T]) -> T:
        index = self._workspace.index

        def attempt() -> T:
            index.refresh(seconds=self._workspace.indexing_seconds)
            return action(index.db)

        return self._workspace.with_index(attempt)
