"""Naming a model in smf.toml, and finding out whether the named ones answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from smf.domain.levels import LEVELS
from smf.edits.administration import require_owner
from smf.ingest.enrich.calling import chains_of, require_extra
from smf.models.llm.faults import NoReply
from smf.models.llm.providers import TABLE, TIERS, Chains, Provider, approve, parse
from smf.store.root import configure
from smf.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class ModelCheck:
    model: str
    base_url: str
    max_level: str
    problem: str | None
    """None when it answered, and got the control questions right."""


def choose(workspace: Workspace, entries: Sequence[str], tier: str | None, own: dict[str, Any]) -> None:
    """`own` is for the table of each provider named. Nothing is written unless all of it is usable."""
    require_owner(workspace, "choose language models")
    with workspace.alone():
        table = workspace.store.settings.tables.get(TABLE, {})
    parse({**table, "fast": [], "strong": []} if isinstance(table, dict) else table)
    chains = {name: list(entries) for name in ([tier] if tier else TIERS)}
    names = {entry.partition(":")[0].strip() for entry in entries}
    declared = table.get("providers", {})
    providers = {name: {**declared.get(name, {}), **own} for name in names if own}
    chosen = parse({**table, **chains, "providers": {**declared, **providers}})
    changes: dict[tuple[str, ...], Any] = {(TABLE, name): chain or None for name, chain in chains.items()}
    changes |= {(TABLE, "providers", name, key): value for name in providers for key, value in own.items()}
    configure(workspace.store, changes, workspace.now(), workspace.author, "models")
    # What the user has just typed needs no further approval, but an address that the file gave still does.
    typed = (each for each in (chosen.providers if chosen else ()) if each.name in providers)
    approve(each for each in typed if "base_url" in own or each.base_url == each.vendor.base_url)


def approve_all(workspace: Workspace) -> None:
    if chains := chains_of(workspace):
        approve(chains.providers)


def check_all(workspace: Workspace) -> list[ModelCheck]:
    """One call to each provider, with invented text only."""
    chains = chains_of(workspace)
    if chains is None:
        return []
    require_extra()
    return [
        ModelCheck(each.label, each.base_url, each.max_level, _problem(replace(chains, retries=0), each))
        for each in chains.providers
    ]


def _problem(chains: Chains, provider: Provider) -> str | None:
    from smf.ingest.enrich.extraction import CONFIRM
    from smf.models.llm.router import Router

    router = Router(replace(chains, fast=(provider,), strong=(provider,), max_calls=8), str, _NoCache(), {})
    try:
        CONFIRM.put(router, [], LEVELS[0])
    except NoReply as failure:
        return failure.message.partition(f"({provider.label}: ")[2].removesuffix(").") or failure.message
    finally:
        router.close()
    return None


class _NoCache:
    def get(self, key: str) -> None:
        return None

    def put(self, key: str, reply: str) -> None:
        pass
