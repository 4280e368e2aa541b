"""Writing the tombstones that keep what was erased from coming back."""

import os
import re
from collections.abc import Collection
from itertools import islice

from smf.domain import excisions, marks, tombstones
from smf.domain.entities import Address, Entity, Node
from smf.domain.sections import section_key
from smf.domain.tombstones import Tombstone
from smf.pipeline.draft import Draft
from smf.pipeline.forget.erasure import Erased, naming_lines
from smf.pipeline.forget.persons import Person
from smf.pipeline.sections import is_section
from smf.store.copying import planned
from smf.store.tombstones import dump, path_for

_MOST_NAMESAKES = 50
_MOST_MARKS = 4
_AUTHOR = re.compile(r'("by": ")([^"]*)')


def bury(draft: Draft, erased: Erased, person: Person | None, retitled: Collection[Address]) -> None:
    for path in draft.store.tombstones.paths if person else ():
        earlier = planned(draft.edits, path).decode(errors="replace")
        cleared = _AUTHOR.sub(
            lambda found: found[1] + (person.cleared(found[2]) if person else found[2]), earlier
        )
        if cleared != earlier:
            draft.edits.batch.write(path, cleared)
    refs = {f"{entity.ref}#{name}" for entity, ids in erased.passages.items() for name in ids}
    for entity, node in erased.nodes.items():
        gone, stays = erased.passages.get(entity, set()), entity.address not in draft.removed
        header = () if node.meta.transcript else range(len(excisions.header_lines(node.content)))
        lines = set(map(str, naming_lines(node, person) if stays else header))
        unnamed = ("title",) * (entity.address in retitled) + (_unnamed(node, person) if stays else ())
        if node.records and (gone or lines or unnamed):
            tombstone = Tombstone(
                id=os.urandom(6).hex(),
                at=draft.now,
                by=draft.author,
                entity=_entity_marks(node, refs),
                source=_source_marks(draft, entity, node),
                passages=tombstones.traces(node.passages, gone, dated=node.meta.transcript),
                header=tombstones.traces(excisions.header_lines(node.content), lines, dated=False)
                if lines
                else (),
                unnamed=unnamed,
            )
            draft.edits.batch.append(path_for(entity.address.audience), dump(tombstone))


def _entity_marks(node: Node, gone: set[str]) -> tuple[str, ...]:
    """A decision that only lost some of its evidence may be drawn again, under the same id."""
    may_return = bool(node.meta.evidence) and node.meta.evidence[0] not in gone
    found = (mark for mark in tombstones.entity_marks(node) if not (may_return and mark == node.meta.id))
    return tuple(islice(found, _MOST_MARKS))


def _unnamed(node: Node, person: Person | None) -> tuple[str, ...]:
    names = {"key": [node.meta.key], "file": [record.file for record in node.records]}
    return tuple(
        field for field in names if person and any(person.is_in_record(name or "") for name in names[field])
    )


def _source_marks(draft: Draft, entity: Entity, node: Node) -> tuple[str, ...]:
    """A mark that another source bears too, as two files called README do, would bury part of that one."""
    if is_section(node):
        whole = draft.node(draft.view.named(entity.ref)[0])
        return tuple(_marks(whole, section_key(whole.meta.key, entity.address.audience)))
    namesakes = {other for mark in marks.of_node(node) for other in draft.view.marked(mark, _MOST_NAMESAKES)}
    others = [draft.node(other) for other in namesakes if other.ref != entity.ref]
    own = _marks(node, node.meta.key)
    shared = {mark for other in others for mark in _marks(other, other.meta.key)}
    return tuple(mark for mark in own if mark not in shared) or tuple(own)


def _marks(node: Node, key: str | None) -> list[str]:
    files = [(record.file, record.place) for record in node.records if record.file]
    return tombstones.source_marks(key, files, node.passages) if files or key else []
