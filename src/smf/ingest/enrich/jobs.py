"""What a stage is made of: jobs, each of which calls a model and then makes one short write."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from smf.domain.entities import Entity
from smf.domain.levels import ALL_SCOPES
from smf.index.view import View
from smf.ingest.enrich.clearance import capped
from smf.models.llm.providers import Chains, Tier
from smf.workspace.draft import Draft
from smf.workspace.workspace import Workspace

if TYPE_CHECKING:
    from smf.models.llm.router import Cache, Reply, Router

T = TypeVar("T")
Outcome = Callable[[Draft], Counter[str]]
"""Writes what a model said, if what it was shown still stands. It counts by the fields of `Enriched`."""


class Job(Protocol):
    @property
    def cost(self) -> tuple[int, int]:
        """The calls and input tokens that it is likely to take."""

    def run(self, router: Router) -> Outcome:
        """It holds no lock, and may run beside others. Raises `NoReply`."""

    def halves(self) -> Sequence[Job]:
        """The same work in smaller parts, if it has any."""


@dataclass(frozen=True, slots=True)
class Remit:
    """What one run may work on."""

    workspace: Workspace
    chains: Chains
    cache: Cache
    refs: frozenset[str] | None
    """None for the whole memory."""
    again: bool

    def read(self, tier: Tier, action: Callable[[View], T]) -> T:
        ceiling = self.chains.ceilings(tier)[0]
        return self.workspace.read(lambda view: action(capped(view, ceiling)), ALL_SCOPES)

    def among(self, entities: Sequence[Entity]) -> list[Entity]:
        return [entity for entity in entities if self.refs is None or entity.ref in self.refs]


def credit(reply: Reply[Any]) -> str:
    """Who said so, for provenance."""
    return f"model {reply.model}, prompt {reply.prompt}"
