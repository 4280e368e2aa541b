"""Finding evidence."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from smf.domain.errors import BadInput
from smf.domain.results import Hit
from smf.index.view import View
from smf.memory.base import MemoryBase, When, iso

if TYPE_CHECKING:
    from smf.recall.request import Request
    from smf.recall.results import Context, Recalled

T = TypeVar("T")

DEFAULT_TOKENS = 1_500
_TOKENS_PER_HIT, _MOST_PACKED = 10, 60


class Recalling(MemoryBase):
    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        mode: str | None = None,
        person: str | None = None,
        source: str | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        scope: str | None = None,
        enable: Iterable[str] = (),
        disable: Iterable[str] = (),
    ) -> list[Hit]:
        """The passages that best answer a query, best first; none when nothing is relevant.

        `enable` and `disable` name channels, or warmth, shortcuts or the learner.
        What went wrong on the way is logged as a warning.
        """
        recalled = self.explain(
            query, limit, mode=mode, person=person, source=source, since=since, until=until, as_of=as_of,
            scope=scope, enable=enable, disable=disable,
        )  # fmt: skip
        for notice in recalled.notices:
            import logging

            logging.getLogger("smf").warning(notice)
        return list(recalled.hits)

    def explain(
        self,
        query: str,
        limit: int = 10,
        *,
        mode: str | None = None,
        person: str | None = None,
        source: str | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        scope: str | None = None,
        enable: Iterable[str] = (),
        disable: Iterable[str] = (),
    ) -> Recalled:
        """As `recall`, with notices, how the query was read, and each channel's share of each hit."""
        _warm_up()
        from smf.recall.request import Request

        today, dates = self._workspace.clock().date(), (iso(since), iso(until), iso(as_of))
        request = Request(query, today, limit, mode, person, source, *dates, _names(enable), _names(disable))
        return self._recall(request, scope, lambda view, recalled: recalled)

    def context(
        self,
        query: str | None = None,
        tokens: int = DEFAULT_TOKENS,
        *,
        as_of: When | None = None,
        scope: str | None = None,
    ) -> Context:
        """A block of quotations for a prompt, within a budget. Without a query, what is in force now."""
        from smf.recall.packing import pack_recalled

        workspace = self._workspace
        if tokens < 1:
            raise BadInput(f"A block cannot be {tokens} tokens long.", "Ask for 100 or more.")
        if query is None and as_of is not None:
            raise BadInput("Context without a query is always about now.", "Give a query, or no date.")
        if query is None:
            from smf.recall.working_memory import working_memory
            from smf.upkeep.zones import Zones

            return workspace.read(
                lambda view: working_memory(view, tokens, workspace.clock(), Zones(workspace, view).is_cold),
                scope,
            )
        _warm_up()
        from smf.recall.discretion import discreet
        from smf.recall.request import Request

        limit = min(tokens // _TOKENS_PER_HIT + 3, _MOST_PACKED)
        request = Request(query, workspace.clock().date(), limit, as_of=iso(as_of))

        def packed(view: View, recalled: Recalled) -> Context:
            hits = tuple(discreet(view, recalled.hits, query))
            block = pack_recalled(view, replace(recalled, hits=hits), tokens)
            return replace(block, undated=recalled.undated)

        return self._recall(request, scope, packed)

    def embed(self, on_progress: Callable[[int, int], None] | None = None) -> int:
        """Embed whatever waits for the model, and say how many texts that was. `sync` does this too."""
        from smf.ingest.embed import embed_pending
        from smf.models.installed import find_models

        return embed_pending(self._workspace, find_models(), on_progress)

    def _recall(self, request: Request, scope: str | None, finish: Callable[[View, Recalled], T]) -> T:
        from smf.ingest import embed
        from smf.models.installed import find_models
        from smf.upkeep.experience import Experience

        workspace, models = self._workspace, find_models()
        experience = Experience(workspace, request)

        def answer(view: View) -> T:
            recalled = experience.search(view, models)
            if backlog := embed.backlog_notice(view, models):
                recalled = replace(recalled, notices=(*recalled.notices, backlog))
            return finish(view, recalled)

        found = workspace.read(
            lambda view: None if embed.few_are_waiting(view, models) else answer(view), scope
        )
        if found is None:
            embed.embed_in_passing(workspace, models)
            found = workspace.read(answer, scope)
        experience.keep()
        return found


def _warm_up() -> None:
    """Called before the heavy imports, so that a cold command loads the model while they run."""
    from smf.models.installed import find_models

    if embedder := find_models().embedder:
        embedder.warm_up()


def _names(channels: Iterable[str]) -> tuple[str, ...]:
    return (channels,) if isinstance(channels, str) else tuple(channels)
