"""Finding the entity behind an address, and the source behind a statement."""

from smf.domain.entities import Address, Entity, Node
from smf.domain.levels import LEVELS
from smf.domain.passages import digest
from smf.domain.sections import section_key
from smf.workspace.draft import Draft

PROTECT = "protect"
"""The action that stores a document's marked sections."""
_MOST_PARTS = 20


def entity_at(draft: Draft, address: Address) -> Entity | None:
    """Also one that the index does not have, because nothing in it may be shown."""
    if found := draft.view.at(address):
        return found
    node = draft.store.read(address)
    return Entity.described(address, node.meta, node.single_file) if node else None


def source_of(draft: Draft, ref: str) -> Entity | None:
    """The entity whose `facts.jsonl` answers for a fact, a passage or a decision."""
    entity = next(iter(draft.view.named(ref.partition("#")[0])), None)
    evidence = draft.node(entity).meta.evidence if entity else ()
    return next(iter(draft.view.named(evidence[0].partition("#")[0])), None) if evidence else entity


def twins_of(draft: Draft, entity: Entity) -> list[Entity]:
    """What bears the same reference in other audiences."""
    return [
        twin
        for twin in draft.view.named(entity.ref)
        if twin.ref == entity.ref and twin.address != entity.address
    ]


def parts_of(draft: Draft, entity: Entity) -> list[Entity]:
    """Where a source's marked text is kept: a document's sections, or a conversation's marked turns."""
    node = draft.node(entity)
    if not node.meta.transcript:
        return [twin for twin in twins_of(draft, entity) if is_section(draft.node(twin))]
    files, found = {(record.file, record.place) for record in node.records if record.file}, []
    for level in LEVELS[1:] if files else ():
        key = node.meta.key and section_key(node.meta.key, level)
        titled = (
            one
            for name in (entity.title, *node.meta.aliases)
            for one in draft.view.named(f"{name} ({level})")
        )
        for part in draft.view.marked(digest("key", key), _MOST_PARTS) if key else titled:
            if any((record.file, record.place) in files for record in draft.node(part).records):
                found.append(part)
    return list(dict.fromkeys(found))


def is_section(node: Node) -> bool:
    return any(record.action == PROTECT for record in node.records)
