"""Erasing a selection from the files, in one write."""

from dataclasses import dataclass, replace

from smf.domain import documents, excisions
from smf.domain.entities import Entity, Node
from smf.domain.header import split_header
from smf.domain.names import name_key
from smf.domain.passages import Passage
from smf.domain.provenance import STATED, Claim, Record
from smf.domain.tombstones import UNNAMED, unnamed_key
from smf.index.graph import target_of
from smf.pipeline import notes, origins, removal
from smf.pipeline.draft import ABOUT, Draft
from smf.pipeline.forget.persons import Person
from smf.pipeline.forget.selection import Selection
from smf.pipeline.knowledge.erasure import erase_knowledge
from smf.pipeline.knowledge.merging import without_copies
from smf.store.copying import planned_lines


@dataclass(frozen=True, slots=True)
class Erased:
    nodes: dict[Entity, Node]
    """Every entity that loses anything, as it was."""
    passages: dict[Entity, set[str]]
    facts: int


def erase(draft: Draft, selection: Selection) -> Erased:
    found = (
        origins.entity_at(draft, address) for address in sorted({*selection.passages, *selection.entities})
    )
    nodes = {entity: draft.node(entity) for entity in filter(None, found)}
    sources = draft.schema.find_folder("source")
    whole = [entity for entity, node in nodes.items() if selection.is_whole(node, sources)]
    partly = {entity: selection.passages[entity.address] for entity in nodes.keys() - set(whole)}
    going = {**{entity: ids for entity, ids in partly.items() if ids}, **dict.fromkeys(whole)}
    whole += erase_knowledge(draft, going)
    nodes |= {entity: draft.node(entity) for entity in whole}
    losses: dict[Entity, set[str]] = {}
    for entity in partly.keys() - set(whole):
        _trim(draft, entity, partly[entity], selection.person)
        _clear_meta(draft, entity, partly[entity], selection.person)
        if selection.person:
            _clear_name(draft, entity, selection.person)
        _erase_edges(draft, entity, nodes[entity], partly[entity], losses)
    removal.remove_entities(draft, whole, losses)
    removal.erase_past_edges(draft, removal.references_gone(draft))
    gone = partly | {entity: {passage.id for passage in nodes[entity].passages} for entity in whole}
    facts = sum(fact.passage in gone[one] for one in nodes for fact in nodes[one].ledger.facts.values())
    return Erased(nodes, gone, facts)


def naming_lines(node: Node, person: Person | None) -> set[int]:
    """The lines of a document's header that name the person."""
    lines = () if person is None or node.meta.transcript else excisions.header_lines(node.content)
    return {number for number, line in enumerate(lines) if person and person.is_in_record(line.text)}


def _trim(draft: Draft, entity: Entity, gone: set[str], person: Person | None) -> None:
    node = draft.node(entity)
    kept = [passage for passage in node.passages if passage.id not in gone]
    draft.edits.drop_abstract(entity)
    if node.meta.transcript:
        if gone:
            removal.keep_only(draft, entity, kept)
        records = [removal.without_checksums(record, gone) for record in node.records]
    else:
        records = _trim_document(draft, entity, gone, naming_lines(node, person))
    said = name_key(" ".join(passage.text for passage in node.passages if passage.id in gone))
    left = name_key(" ".join(passage.text for passage in kept))
    records = [
        replace(
            r, links=tuple(s for s in r.links if name_key(s.target) in left or name_key(s.target) not in said)
        )
        for r in records
    ]
    if person:
        records = [_cleared(record, person) for record in records]
    if tuple(records) != node.records:
        draft.rewrite_records(entity, records)


def _trim_document(draft: Draft, entity: Entity, gone: set[str], lines: set[int]) -> list[Record]:
    node = draft.node(entity)
    if node.is_derived or not (gone or lines):
        return list(node.records)
    text = excisions.without(node.content, excisions.positions(node, gone), lines)
    pieces = documents.cut(split_header(text)[1])
    draft.edits.set_content(entity, text if pieces else f"{text.rstrip()}\n# {entity.title}\n".lstrip())
    former = [replace(p, section="") for p in node.passages if p.superseded and p.id not in gone]
    draft.edits.set_superseded(entity, former)
    # Without a heading between them, two pieces may have become one.
    current = {p.id: p.checksum for p in node.passages if not p.superseded and p.id not in gone}
    now = documents.identify(pieces, current, {passage.id for passage in node.passages})
    written = node.written()
    latest = next((record for record in reversed(node.records) if record.passages), None)
    as_imported = all(entry in written for entry in current.items())
    return [
        replace(record, passages={piece.id: piece.checksum for piece in now})
        if as_imported and latest and record.passages == latest.passages
        else replace(
            record, passages={name: held for name, held in record.passages.items() if name not in gone}
        )
        for record in node.records
    ]


def _clear_meta(draft: Draft, entity: Entity, gone: set[str], person: Person | None) -> None:
    node = draft.node(entity)
    meta = without_copies(node.meta, [passage.text for passage in node.passages if passage.id in gone])
    if person:
        key = unnamed_key(meta.key) if meta.key and person.is_in_record(meta.key) else meta.key
        meta = replace(person.cleared(meta), key=key)
    if meta != node.meta:
        draft.edits.set_meta(entity.address, meta)


def _clear_name(draft: Draft, entity: Entity, person: Person) -> None:
    """What stays may still name them as its author, its owner or its addressee."""
    node = draft.node(entity)
    if node.is_derived and person.is_in(node.content):
        draft.edits.set_content(entity, person.cleared(node.content))
    lines = planned_lines(draft.edits, entity)
    if (cleared := person.cleared(lines)) != lines:
        draft.edits.set_lines(entity, cleared)


def _cleared(record: Record, person: Person) -> Record:
    links = tuple(link for link in record.links if not person.is_in_record(link.target))
    file = UNNAMED if record.file and person.is_in_record(record.file) else record.file
    cleared: Record = person.cleared(record)
    return replace(cleared, links=links, file=file)


def _erase_edges(
    draft: Draft, entity: Entity, before: Node, gone: set[str], losses: dict[Entity, set[str]]
) -> None:
    """An edge goes if only the forgotten passages gave a reason for it."""

    def wording(passages: list[Passage]) -> str:
        ids = {passage.id for passage in passages}
        facts = (fact for fact in before.ledger.facts.values() if fact.passage in ids)
        speakers = (passage.speaker or "" for passage in before.attributed(passages))
        subjects = (name for fact in facts for name in fact.subjects)
        return name_key(" ".join([*(passage.text for passage in passages), *speakers, *subjects]))

    said = wording([passage for passage in before.passages if passage.id in gone])
    left = wording([passage for passage in before.passages if passage.id not in gone])
    saved = [
        r for r in before.records if r.action == notes.ACTION and r.passages and r.passages.keys() <= gone
    ]
    kept = {passage.id for passage in before.passages} - gone
    still_about = {
        c for r in before.records if r.passages.keys() & kept for c in r.edges if c.relation == ABOUT
    }
    for claim in before.claims if gone else ():
        if (target := target_of(draft.view, claim.target)) is None:
            continue
        names = [
            name_key(name)
            for name in (claim.via or target.title, target.ref, *draft.node(target).meta.aliases)
        ]
        came_with = any(name in said for name in names) or any(claim in record.edges for record in saved)
        if (
            came_with
            and claim not in still_about
            and not any(name in left for name in names)
            and not _is_stated_by_hand(before, claim)
        ):
            removal.part(draft, entity, target.ref, losses)


def _is_stated_by_hand(node: Node, claim: Claim) -> bool:
    by_link = any(record.action == "link" and claim in record.edges for record in node.records)
    return by_link and claim.origin == STATED and not claim.via
