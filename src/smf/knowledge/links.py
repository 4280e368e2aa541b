"""Stating an edge by hand, and taking one back."""

from smf.domain.entities import NAMED, Entity
from smf.domain.errors import BadInput, NotFound
from smf.domain.passages import STATED, Claim
from smf.domain.results import Edge, Linked
from smf.index.graph import Neighbour, mentions, neighbours
from smf.index.names import resolve
from smf.workspace.draft import Draft


def link(draft: Draft, source_ref: str, word: str, target_ref: str) -> Linked:
    source, target = resolve(draft.callers_view, source_ref), resolve(draft.callers_view, target_ref)
    relation = draft.schema.resolve_relation(word)
    if source.ref == target.ref:
        raise BadInput(f"{source.ref} cannot be linked to itself.", "Name two different entities.")
    existing = _find(draft, source, relation, target)
    if existing and existing.origin == STATED:
        return Linked(
            source.ref, relation, target.ref, target.title, STATED, existing.confidence, unchanged=True
        )
    if existing:
        # A person vouches for it now, so it no longer fades and is never pruned.
        ends = (
            (source, relation, target)
            if existing.outgoing
            else (target, draft.schema.inverse(relation), source)
        )
        draft.record(ends[0], "link", edges=(Claim(ends[1], ends[2].ref),))
    else:
        draft.link(source, relation, target)
    return Linked(source.ref, relation, target.ref, target.title, STATED, 1.0)


def unlink(draft: Draft, source_ref: str, word: str, target_ref: str) -> Edge:
    source, target = resolve(draft.callers_view, source_ref), resolve(draft.callers_view, target_ref)
    existing = _find(draft, source, word, target) or _find(
        draft, source, draft.schema.resolve_relation(word), target
    )
    if existing is None:
        raise NotFound(
            f"{source.ref} has no {word} link to {target.ref}.", f"`smf show {source.ref}` lists its links."
        )
    for row in mentions(draft.view, source, relation=existing.relation):
        if row.basis == NAMED and row.entity.ref == target.ref:
            holder = source if row.outgoing else target
            raise BadInput(f"The text of {holder.ref} states this link.", "Edit the text to take it back.")
    draft.unlink(source, existing.relation, target)
    return existing.edge_from(source)


def _find(draft: Draft, source: Entity, relation: str, target: Entity) -> Neighbour | None:
    near = neighbours(draft.view, source, relation=relation)
    return next((neighbour for neighbour in near if neighbour.entity.ref == target.ref), None)
