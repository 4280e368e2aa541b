"""Writing tombstones, the records by which forgotten text is recognised if it comes back.

`ingest/forgotten.py` applies them to imports, and `enforce.py` to what a merge or a backup restores.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from smf.domain import documents, marks, tombstones
from smf.domain.entities import Entity, Node
from smf.domain.sections import section_key
from smf.domain.tombstones import UNTITLED, Tombstone
from smf.edits.people import Person
from smf.edits.retitling import has_words_in_id, title_gives_away
from smf.edits.selection import Selection
from smf.edits.trimming import naming_lines
from smf.store.edits import planned
from smf.store.tombstones import dump, path_for
from smf.workspace.draft import Draft, is_section

_MOST_NAMESAKES = 50
_MOST_MARKS = 4
_AUTHOR = re.compile(r'("by": ")([^"]*)')


def write_tombstones(draft: Draft, nodes: Mapping[Entity, Node], selection: Selection) -> None:
    """Add a tombstone for each entity that lost anything. `nodes` are the entities as they were before."""
    person = selection.person
    if person:
        _clear_author(draft, person)
    for entity, node in nodes.items():
        stays = entity.address not in draft.removed
        gone = selection.passages[entity.address] if stays else {passage.id for passage in node.passages}
        cuts = selection.cuts.get(entity.address, {}) if stays else {}
        header = () if node.meta.transcript else range(len(documents.header_lines(node.content)))
        lines = set(map(str, naming_lines(node, person) if stays else header))
        unnamed = _unnamed(node, person) if stays else ()
        if node.meta.title == UNTITLED or (not stays and title_gives_away(node, selection)):
            unnamed = ("title", *unnamed)
        if not node.records or not (gone or cuts or lines or unnamed):
            continue
        tombstone = Tombstone(
            id=os.urandom(6).hex(),
            at=draft.now,
            by=draft.author,
            entity=_entity_marks(node, is_telling=bool(unnamed or person)),
            source=_source_marks(draft, entity, node),
            passages=tombstones.traces(node.passages, gone, dated=node.meta.transcript),
            header=tombstones.traces(documents.header_lines(node.content), lines, dated=False)
            if lines
            else (),
            unnamed=unnamed,
            points=node.in_points,
            slug=None if stays else tombstones.slug_shape(entity.address.slug),
        )
        # A note from `remember` has no file that could be imported again.
        if is_imported := any(record.import_id or record.file for record in node.records) or is_section(node):
            tombstone = replace(
                tombstone, outline=tombstones.outline_of(node.passages), day=entity.time and entity.time[:10]
            )
        if is_imported or cuts:
            tombstone = replace(tombstone, gaps=tombstones.gaps_in(node, gone, cuts))
        draft.edits.batch.append(path_for(entity.address.audience), dump(tombstone))


def _clear_author(draft: Draft, person: Person) -> None:
    """Take a forgotten person's name out of the tombstones that they wrote earlier."""
    for path in draft.store.tombstones.paths:
        earlier = planned(draft.edits, path).decode(errors="replace")
        cleared = _AUTHOR.sub(lambda found: found[1] + person.cleared(found[2]), earlier)
        if cleared != earlier:
            draft.edits.batch.write(path, cleared)


def _entity_marks(node: Node, *, is_telling: bool) -> tuple[str, ...]:
    """The marks that identify the entity. Its id is one of them only if no forgotten word went into it."""
    own, *lines = tombstones.entity_marks(node)
    is_safe = node.meta.transcript and not (is_telling or has_words_in_id(node))
    return tuple(islice([own, *lines] if is_safe else lines, _MOST_MARKS))


def _unnamed(node: Node, person: Person | None) -> tuple[str, ...]:
    """Which of the source's key and file name contain the person's name."""
    names = {"key": [node.meta.key], "file": [record.file for record in node.records]}
    return tuple(
        field for field in names if person and any(person.is_in_record(name or "") for name in names[field])
    )


def _source_marks(draft: Draft, entity: Entity, node: Node) -> tuple[str, ...]:
    """The marks that identify the source when it is imported again.

    Marks that another source has too, as two files called README do, are left out where possible, so that the
    tombstone does not take text out of that one.
    """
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
