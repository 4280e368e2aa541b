"""Reading every source that the rules have not read yet. Extraction runs outside the write lock."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from smf.cluster.workers import ALONE, Job, Workers
from smf.domain.entities import Entity, Node
from smf.domain.facts import RULES, state_of
from smf.domain.findings import Finding, Material
from smf.domain.levels import ALL_SCOPES
from smf.extract import extract
from smf.index import statements
from smf.index.view import View
from smf.knowledge.learning import Learning
from smf.knowledge.pulled import judge_pulled
from smf.knowledge.records import link_records
from smf.workspace.draft import Draft
from smf.workspace.notes import NOTE
from smf.workspace.workspace import Workspace

_BATCH_PASSAGES = 1_500
_BATCH_SOURCES = 100
_LOT_PASSAGES = 300


class _Read(NamedTuple):
    source: Entity
    state: str
    findings: list[Finding]


def material_of(node: Node) -> Material:
    meta = node.meta
    return Material(
        title=meta.title,
        subtype=meta.subtype or "document",
        time=meta.time,
        passages=[passage for passage in node.passages if not passage.superseded],
        is_transcript=meta.transcript,
        file_name=node.file,
        text="" if meta.transcript else node.shown,
        deliberate=meta.transcript and meta.subtype == NOTE,
    )


def distil(workspace: Workspace, refs: Sequence[str] | None, workers: Workers = ALONE) -> bool:
    """The earliest first, so that a fact is usually judged against what really came before it.

    Returns whether there was anything to read.
    """
    has_records = False
    sources = workspace.read(partial(_unread, refs=refs), ALL_SCOPES)
    for batch in _batches(workspace, sources, workers):
        workspace.write(partial(_learn, batch=batch))
        has_records |= any(finding.subtype == "adr" for read in batch for finding in read.findings)
    if has_records or refs is None:
        workspace.write(link_records)
    if refs is None:
        judge_pulled(workspace)
    return bool(sources)


def _unread(view: View, refs: Sequence[str] | None) -> list[Entity]:
    """In an order that depends on the sources alone, so that a resumed run goes on as an unbroken one."""
    named = (entity for ref in refs or () for entity in view.named(ref))
    found = statements.unread(view, RULES) if refs is None else dict.fromkeys(named)
    return sorted(found, key=lambda source: (source.time or "", source.ref, source.address.audience))


def _jobs(workspace: Workspace, sources: Sequence[Entity]) -> Iterator[Job[tuple[Entity, Node], Material]]:
    for source in sources:
        with workspace.alone():
            node = workspace.store.read(source.address)
        if node is not None:
            yield Job((source, node), [material_of(node)], (len(node.passages) + 1) / _LOT_PASSAGES)


def _batches(workspace: Workspace, sources: Sequence[Entity], workers: Workers) -> Iterator[list[_Read]]:
    batch: list[_Read] = []
    size = 0
    for (source, node), (findings,) in workers.map(extract, _jobs(workspace, sources)):
        batch.append(_Read(source, state_of(node.passages), findings))
        size += len(node.passages)
        if size >= _BATCH_PASSAGES or len(batch) >= _BATCH_SOURCES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _learn(draft: Draft, batch: list[_Read]) -> None:
    """A source stays pending if it changed or its level is in doubt. One read meanwhile is left alone."""
    learning = Learning(draft, in_batches=True)
    for source, state, findings in batch:
        if (held := draft.view.at(source.address)) and not draft.node(held).doubts:
            node = draft.node(held)
            if state_of(node.passages) == state and RULES not in node.ledger.readers_of(node.passages):
                learning.read(held, findings, RULES)
