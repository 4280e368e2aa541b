"""The ways into the model stages. Nothing heavy is imported unless a model is configured."""

import fcntl
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from smf.domain.entities import Entity
from smf.domain.errors import BadInput, SmfError
from smf.domain.levels import ALL_SCOPES
from smf.index import statements
from smf.index.view import View
from smf.ingest.enrich import progress
from smf.ingest.enrich.calling import calling, chains_of, require_extra
from smf.ingest.enrich.clearance import capped
from smf.ingest.enrich.jobs import Remit
from smf.ingest.enrich.results import Enriched, Estimate, described
from smf.models.llm.limits import load_health
from smf.models.llm.providers import HOW_TO_ADD, Chains, Tier, chains_in
from smf.store.files import storage_errors
from smf.workspace.workspace import Workspace

LARGE = 20
"""From this many calls, an import says what it is about to spend."""
_STAGES: dict[str, tuple[Tier, str]] = {
    "model_extraction": ("fast", progress.EXTRACTED),
    "model_evolution": ("strong", progress.JUDGED),
}
_log = logging.getLogger("smf")


def enrich(
    workspace: Workspace,
    refs: Sequence[str] | None = None,
    *,
    max_calls: int | None = None,
    dry_run: bool = False,
    again: bool = False,
    persists: bool = True,
    on_estimate: Callable[[Estimate], None] | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Enriched:
    chains = _required(workspace, max_calls)
    if again and dry_run:
        raise BadInput("Reading everything again cannot be previewed.", "Use --again with --max-calls 0.")
    with calling(workspace, chains) as router, _only_run(workspace) as is_alone:
        from smf.ingest.enrich.estimates import of_pending
        from smf.ingest.enrich.run import Run
        from smf.knowledge.retirements import watching

        router.persists = persists
        remit = Remit(workspace, chains, router.cache, None if refs is None else frozenset(refs), again)
        if again and is_alone:
            for source in remit.among(workspace.read(_sources, ALL_SCOPES)):
                workspace.write(partial(progress.start_again, source=source))
        estimated = of_pending(remit)
        if dry_run:
            return Enriched(estimated, complete=not estimated.calls, dry_run=True)
        if not is_alone:
            return Enriched(
                estimated, notices=("Another smf is calling the models; this work stays pending.",)
            )
        if on_estimate:
            on_estimate(estimated)
        with watching(workspace) as retirements:
            report = Run(remit, router).through(estimated, on_progress)
        return replace(report, retired=retirements.report())


def in_passing(
    workspace: Workspace, refs: Sequence[str] | None, on_progress: Callable[[int, int], None] | None = None
) -> Enriched | None:
    """After an import or a sync, whose own work is done: whatever goes wrong here is only a warning."""

    def announce(estimated: Estimate) -> None:
        if estimated.calls >= LARGE:
            _log.warning(described(estimated))

    try:
        if chains_of(workspace) is None or (refs is not None and not refs):
            return None
        report = enrich(workspace, refs, persists=False, on_estimate=announce, on_progress=on_progress)
    except SmfError as error:
        _log.warning("The model stages stay pending. %s", error)
        return None
    for notice in report.notices:
        _log.warning(notice)
    return report


def announce_import(workspace: Workspace, level: str, sources: int, passages: int, characters: int) -> None:
    try:
        chains = chains_of(workspace)
        if not (chains and passages and any(provider.may_be_sent(level) for provider in chains.fast)):
            return
        require_extra()
    except SmfError as error:
        _log.warning("The model stages would stay pending. %s", error)
        return
    from smf.ingest.enrich.estimates import of_import

    _log.warning(described(of_import(chains, sources, passages, characters)))


def pending(view: View) -> dict[str, int]:
    """In sources. What no provider may be sent is not waiting for one."""
    chains, _ = _settled(view)
    return {
        name: len(statements.unread(capped(view, chains.ceilings(tier)[0]), reader))
        for name, (tier, reader) in _STAGES.items()
        if chains
    }


def notes(view: View) -> list[str]:
    chains, problem = _settled(view)
    if chains is None:
        return [problem] if problem else []
    listed = (", ".join(provider.label for provider in chain) for chain in (chains.fast, chains.strong))
    lines = ["Language models: fast {}; strong {}.".format(*listed)]
    health, now = load_health(view.index.home), time.time()
    for provider in chains.providers:
        own = health.get(provider.identity)
        if missing := provider.why_skipped():
            lines.append(f"{provider.label} is skipped: {missing}.")
        elif own and own.state(now) != "closed":
            lines.append(f"The circuit breaker of {provider.label} is {own.state(now)}: {own.reason}.")
    return lines


def _settled(view: View) -> tuple[Chains | None, str]:
    try:
        return chains_in(view.index.store), ""
    except SmfError as error:
        return None, str(error)


def _required(workspace: Workspace, max_calls: int | None) -> Chains:
    chains = chains_of(workspace)
    if chains is None:
        raise BadInput("No language model is configured, or SMF_LLM is off.", HOW_TO_ADD)
    if max_calls is not None and max_calls < 0:
        raise BadInput(f"The cap cannot be {max_calls} calls.", "Give 0 or more.")
    return chains if max_calls is None else replace(chains, max_calls=max_calls)


def _sources(view: View) -> list[Entity]:
    return view.select("e.type = ? AND NOT e.single_file", view.schema.find_folder("source"))


@contextmanager
def _only_run(workspace: Workspace) -> Iterator[bool]:
    """Two runs at once would pay for everything twice."""
    with storage_errors("start the model stages"):
        file = open(f"{workspace.index.home}/models.lock", "a")  # noqa: SIM115
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_alone = True
        except BlockingIOError:
            is_alone = False
        yield is_alone
