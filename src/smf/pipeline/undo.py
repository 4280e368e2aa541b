"""Taking an import back: only what came from it alone goes, and no trace of it stays."""

from dataclasses import replace

from smf.domain.entities import Entity, Node
from smf.domain.errors import NotFound
from smf.domain.passages import USER, Passage, digest
from smf.domain.provenance import Record
from smf.domain.safeguards import Kept, Undone
from smf.pipeline import removal
from smf.pipeline.draft import Draft
from smf.pipeline.ingest.conversations import PARTICIPANT
from smf.pipeline.ingest.intake import ACTION
from smf.pipeline.knowledge.erasure import erase_knowledge


def undo(draft: Draft, import_id: str, *, dry_run: bool) -> Undone:
    entities = draft.callers_view.touched_by(import_id)
    if not entities:
        raise NotFound(f"There is no import {import_id!r}.", "`smf status` lists the latest ones.")
    gone: list[Entity] = []
    kept: list[Kept] = []
    losses: dict[Entity, set[str]] = {}
    passages = 0
    plans = {
        entity: _survivors(draft.node(entity), _others(draft.node(entity), import_id)) for entity in entities
    }
    going = {entity: _lost(draft.node(entity), survivors) for entity, survivors in plans.items()}
    gone += erase_knowledge(draft, going, keep_edited=True)
    for entity, survivors in plans.items():
        node = draft.node(entity)
        others = _others(node, import_id)
        passages += len(node.passages) - len(survivors)
        if not survivors:
            gone.append(entity)
            continue
        removal.keep_only(draft, entity, survivors)
        _take_back_records(draft, entity, others, survivors, losses)
        kept.append(Kept(entity.ref, _reason(node, survivors)))
    removal.remove_entities(draft, gone, losses)
    removal.erase_past_edges(draft, removal.references_gone(draft))
    removed = sorted(
        {entity.ref for entity in draft.removed.values() if draft.callers_view.at(entity.address)}
    )
    return Undone(import_id, passages, tuple(removed), tuple(kept), dry_run)


def _others(node: Node, import_id: str) -> list[Record]:
    """Without what an earlier undo carried over, which vouches for nothing and is weighed again."""
    return [r for r in node.records if r.import_id != import_id and (r.import_id or r.action != ACTION)]


def _lost(node: Node, survivors: list[Passage]) -> set[str] | None:
    return {p.id for p in node.passages} - {p.id for p in survivors} if survivors else None


def _survivors(node: Node, others: list[Record]) -> list[Passage]:
    """What another write vouches for, and what a person typed."""
    written = node.written()
    vouched = {passage_id for record in others for passage_id in record.passages}
    edited = [p for p in node.passages if (p.id, _checksum(node, p)) not in written]
    staying = vouched | {passage.id for passage in edited}
    kept = [passage for passage in node.passages if passage.id in staying]
    if node.meta.transcript:
        return kept
    version = next((record.passages for record in reversed(others) if record.passages), {})
    if version == next((record.passages for record in reversed(node.records) if record.passages), {}):
        return kept
    by_id = {passage.id: passage for passage in kept}
    order = dict.fromkeys([*version, *(passage.id for passage in edited if not passage.superseded)])
    current = [replace(by_id[name], superseded=False, time=None) for name in order if name in by_id]
    return current + [replace(passage, superseded=True) for passage in kept if passage.id not in order]


def _checksum(node: Node, passage: Passage) -> str:
    """A document's piece is given a date when it is superseded, and was recorded without one."""
    return (passage if node.meta.transcript else replace(passage, time=None)).checksum


def _take_back_records(
    draft: Draft,
    entity: Entity,
    others: list[Record],
    survivors: list[Passage],
    losses: dict[Entity, set[str]],
) -> None:
    """The import's edges go with its records, except to those who still speak in what is left."""
    node = draft.node(entity)
    names = {passage.speaker for passage in node.attributed(survivors)}
    speakers = {actor.ref for name in names if name for actor in draft.view.named(name)}
    elsewhere = {claim for record in others for claim in record.edges}
    claims = [claim for claim in node.claims if claim not in elsewhere]
    staying = tuple(c for c in claims if c.relation != PARTICIPANT or c.target in speakers)
    blank = Record(node.records[0].id[::-1], node.records[0].at, node.records[0].by, ACTION)
    carried = [replace(blank, edges=staying)] if staying else []
    for me, ids in _unclaimed_turns(node, others, survivors).items():
        carried.append(replace(blank, id=digest(blank.id, *ids)[:12], me=me, passages=dict.fromkeys(ids, "")))
    draft.rewrite_records(entity, [*carried, *others])
    for claim in set(claims) - set(staying):
        removal.part(draft, entity, claim.target, losses)


def _unclaimed_turns(node: Node, others: list[Record], survivors: list[Passage]) -> dict[str, list[str]]:
    """By person: their turns as `user` that stay, and that the other records do not give to them."""
    before, after = node.users(), replace(node, records=tuple(others)).users()
    turns: dict[str, list[str]] = {}
    for passage in survivors:
        if passage.speaker == USER and (me := before.get(passage.id)) and me != after.get(passage.id):
            turns.setdefault(me, []).append(passage.id)
    return turns


def _reason(node: Node, survivors: list[Passage]) -> str:
    written = node.written()
    if any((passage.id, _checksum(node, passage)) not in written for passage in survivors):
        return "it was edited by hand"
    return "another import holds it too"
