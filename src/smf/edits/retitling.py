"""Giving a source that stays a new title or id, when the old one would give away what is erased.

The id of a document or an undated chat is a digest of its first text, and the ids of its decisions are
digests of that id. Someone who has the rest of the text could use them to confirm a guess at the erased part.
"""

import re
from dataclasses import replace

from smf.domain.entities import Entity, Node
from smf.domain.marks import MAIL, OPENING_TURNS
from smf.domain.names import name_key, slug_stem
from smf.domain.passages import digest
from smf.domain.sources import words_key
from smf.domain.tombstones import UNTITLED
from smf.edits.relocation import Move, drawn_from
from smf.edits.selection import Selection
from smf.index.listings import with_slug_stem
from smf.workspace import naming
from smf.workspace.draft import Draft
from smf.workspace.notes import NOTE

_TELLING_WORD = re.compile(r"\w{4,}|\w*\d\w*|[^\x00-\x7f]{2,}")


def plan(draft: Draft, selection: Selection) -> dict[Entity, Move]:
    """The new address and description of each entity that must move before the selection is erased."""
    moves: dict[Entity, Move] = {}
    sources = draft.schema.find_folder("source")
    for entity in filter(None, map(draft.view.at, selection.passages)):
        node = draft.node(entity)
        if entity.address.type != sources or selection.is_whole(node, sources) or entity in moves:
            continue
        is_retitled = title_gives_away(node, selection)
        if is_retitled or (has_words_in_id(node) and _went_into_id(node, selection)):
            moves |= _moves(draft, entity, UNTITLED if is_retitled else None)
    return moves


def has_words_in_id(node: Node) -> bool:
    """Whether the id is a digest of the text. It is not for notes, timed chats and ids made here."""
    imported = [record for record in node.records if record.import_id]
    is_timed = node.meta.transcript and all(passage.time for passage in node.passages[:1])
    return bool(imported) and not is_timed and node.meta.id != _wordless_id(node)


def title_gives_away(node: Node, selection: Selection) -> bool:
    """Whether the title names the person, or has a distinctive word that only the erased text has."""
    meta = node.meta
    if node.address in selection.titles:
        return True
    if selection.person and selection.person.is_in_record(f"{meta.title} {node.address.slug}"):
        return True
    if meta.title == UNTITLED or (meta.subtype == NOTE and not any(record.file for record in node.records)):
        return False
    said = name_key(" ".join(passage.text for passage in selection.lost_of(node)))
    left = selection.left_of(node)
    staying = [] if node.address in selection.entities else [left.get(p.id, p.text) for p in node.passages]
    if _is_cut_from(meta.title, node, staying):
        return True
    if not (telling := [word for word in _TELLING_WORD.findall(name_key(meta.title)) if word in said]):
        return False
    known = name_key(" ".join([meta.key or "", *(record.file or "" for record in node.records), *staying]))
    return any(word not in known for word in telling)


def _is_cut_from(title: str, node: Node, staying: list[str]) -> bool:
    """Whether a chat's title is a piece of its text that does not stay, as one made from a prompt may be."""
    if not node.meta.transcript or node.meta.subtype == MAIL:
        return False
    words = words_key(title)
    was_said = any(words in words_key(passage.text) for passage in node.passages)
    return was_said and not any(words in words_key(text) for text in staying)


def _went_into_id(node: Node, selection: Selection) -> bool:
    """Whether any of the selected passages was part of the digest that is the id."""
    first = list(next((record.passages for record in node.records if record.passages), {}))
    return (
        not selection.left_of(node)
        .keys()
        .isdisjoint(first[:OPENING_TURNS] if node.meta.transcript else first)
    )


def _moves(draft: Draft, source: Entity, title: str | None) -> dict[Entity, Move]:
    """The moves of a source, of its protected sections, and of what was drawn from any of them."""
    moves = {}
    new_id = _wordless_id(draft.node(source))
    slug = _slug(source, new_id)
    if title:
        slug, new_id = naming.dated_slug(draft, source.address.type, title, source.time, source.level, new_id)
    for twin in (twin for twin in draft.view.named(source.ref) if twin.ref == source.ref):
        twin_id = new_id if twin == source else digest(new_id, twin.level)
        moves[twin] = _move(draft, twin, slug, twin_id)
        if title:
            meta = replace(moves[twin].meta, title=title, aliases=(), formerly=())
            moves[twin] = moves[twin]._replace(meta=meta)
        for drawn in drawn_from(draft, twin):
            drawn_id = digest(twin_id, _wordless_id(draft.node(drawn)))
            moves[drawn] = _move(draft, drawn, _slug(drawn, drawn_id), drawn_id)
    return moves


def _move(draft: Draft, entity: Entity, slug: str, new_id: str) -> Move:
    """Old references are kept without their suffix, so that they resolve but say nothing of the id."""
    meta = draft.node(entity).meta
    stems = {slug_stem(ref) for ref in (entity.ref, *meta.formerly)}
    own = sorted(stem for stem in stems if not _is_shared(draft, entity, stem))
    return Move(entity.address._replace(slug=slug), replace(meta, id=new_id, formerly=tuple(own)))


def _is_shared(draft: Draft, entity: Entity, stem: str) -> bool:
    """Whether another entity's reference differs from this stem only by its suffix."""
    type_name, _, start = stem.partition("/")
    others = with_slug_stem(draft.view, type_name, start)
    return any(other.ref != entity.ref and slug_stem(other.ref) == stem for other in others)


def _slug(entity: Entity, new_id: str) -> str:
    return slug_stem(entity.address.slug) + new_id[: naming.SUFFIX]


def _wordless_id(node: Node) -> str:
    """An id made from that of the first line of provenance, which is random and the same in every clone."""
    return digest("id", *(record.id for record in node.records[:1]))
