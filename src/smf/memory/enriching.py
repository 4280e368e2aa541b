"""Putting language models to work on what is stored."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal

from smf.domain.levels import ALL_SCOPES
from smf.index.references import resolve
from smf.memory.base import MemoryBase

if TYPE_CHECKING:
    from smf.ingest.enrich.choosing import ModelCheck
    from smf.ingest.enrich.results import Enriched, Estimate


class Enriching(MemoryBase):
    def enrich(
        self,
        sources: Iterable[str] | None = None,
        *,
        max_calls: int | None = None,
        again: bool = False,
        dry_run: bool = False,
        on_estimate: Callable[[Estimate], None] | None = None,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> Enriched:
        """Run the model stages on these sources, or on all that is pending. `again` rereads what is done."""
        from smf.ingest.enrich.stage import enrich

        named = None if sources is None else [sources] if isinstance(sources, str) else list(sources)
        refs = named and self._workspace.read(
            lambda view: [resolve(view, ref).ref for ref in named], ALL_SCOPES
        )
        return enrich(
            self._workspace,
            refs,
            max_calls=max_calls,
            again=again,
            dry_run=dry_run,
            on_estimate=on_estimate,
            on_progress=on_progress,
        )

    def use_models(
        self,
        *chain: str,
        tier: Literal["fast", "strong"] | None = None,
        base_url: str | None = None,
        max_level: str | None = None,
    ) -> None:
        """Write a chain of `provider:model` to smf.toml, for one tier or both. With none, use no model."""
        from smf.ingest.enrich.choosing import choose

        own = {"base_url": base_url, "max_level": max_level}
        choose(
            self._workspace, chain, tier, {name: value for name, value in own.items() if value is not None}
        )

    def approve_models(self) -> None:
        """Agree, as this Unix user, to the addresses and levels of the providers that smf.toml names."""
        from smf.ingest.enrich.choosing import approve_all

        approve_all(self._workspace)

    def check_models(self) -> list[ModelCheck]:
        """Put a few invented questions to each configured model, and say what went wrong."""
        from smf.ingest.enrich.choosing import check_all

        return check_all(self._workspace)
