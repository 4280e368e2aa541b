"""Making an entity's symlinks and provenance agree, after hand edits, merges, copies and renames."""

from dataclasses import replace

from smf.domain.entities import (
    CLAIMED,
    LINKED,
    NAMED,
    WITHDRAWN,
    Assertion,
    Entity,
    assertions,
    unlinked_claims,
)
from smf.domain.levels import may_name
from smf.domain.passages import Claim
from smf.index.graph import is_claimed, mentions, target_of
from smf.workspace.draft import Draft

_AT_ONCE = 200


def repair_links(draft: Draft, entity: Entity) -> None:
    """Bring one entity's symlinks and claims into line with each other and with its text.

    A symlink made by hand becomes a claim, and one deleted by hand withdraws its claim. Nothing is written
    beside an entity that is a single file: its edges are only in its text and in the index.
    """
    node = draft.node(entity)
    unlinked = unlinked_claims(node) if draft.view.index.links_are_lost else ()
    lost = {(claim.relation, claim.target) for claim in unlinked}
    for edge in assertions(node):
        target = target_of(draft.view, edge.target)
        if target is None or target.ref == entity.ref:
            _drop_dangling(draft, entity, edge)
        elif edge.basis == WITHDRAWN and not (
            (edge.relation, edge.target) in lost
            and may_name(entity.address.audience, target.address.audience)
        ):
            draft.unlink(entity, edge.relation, target)
        elif edge.basis == NAMED:
            _link_name(draft, entity, edge, target)
        elif edge.basis == LINKED:
            _adopt_link(draft, entity, edge, target)
        elif edge.target != target.ref:
            _follow_rename(draft, entity, edge, target)
        elif edge.basis == WITHDRAWN:
            draft.link(entity, edge.relation, target, edge.origin, edge.confidence)
        else:
            draft.mirror(entity, edge.relation, target)


def restore_lost_links(draft: Draft) -> int:
    """Make again one batch of the symlinks that a copy of the memory has lost. Returns how many."""
    if draft.view.index.links_are_lost:
        for entity in draft.view.with_missing_links(_AT_ONCE):
            repair_links(draft, entity)
    return len(draft.edits.batch.links)


def redirect_links(draft: Draft, old: Entity, new: Entity) -> None:
    """Point every link and claim that leads to one entity at another."""
    for holder in {neighbour.entity for neighbour in mentions(draft.view, old) if not neighbour.outgoing}:
        node = draft.node(holder)
        claims = {claim.relation: claim for claim in node.claims if claim.target == old.ref}
        for relation in {link.relation for link in node.links if link.target == old.address}:
            draft.retract(holder, relation, old.ref)
            if holder.ref == new.ref:
                continue
            draft.edits.add_link(holder, relation, new)
            if claim := claims.get(relation):
                draft.claim(holder, replace(claim, target=new.ref))


def _drop_dangling(draft: Draft, entity: Entity, edge: Assertion) -> None:
    """Remove an edge that smf made to a target which is gone. One made by hand stays, for `check`."""
    node = draft.node(entity)
    links = [link for link in node.links if link.target and link.target.ref == edge.target]
    # It may only look missing, behind a folder that this user cannot open or a clone does not have.
    if any(link.target and link.target.audience not in ("", entity.address.audience) for link in links):
        return
    if edge.basis in (CLAIMED, WITHDRAWN) or (
        edge.basis == LINKED and draft.schema.is_inverse(edge.relation)
    ):
        draft.retract(entity, edge.relation, edge.target)


def _link_name(draft: Draft, entity: Entity, edge: Assertion, target: Entity) -> None:
    """Make the symlink for a wikilink or a header field that names another entity."""
    same_place = target.address.audience in ("", entity.address.audience)
    if same_place and not entity.single_file:
        draft.link(entity, edge.relation, target, via=edge.target)


def _adopt_link(draft: Draft, entity: Entity, edge: Assertion, target: Entity) -> None:
    """Turn a symlink into a claim, unless it only mirrors the other side's claim."""
    if edge.target != target.ref:
        draft.retract(entity, edge.relation, edge.target)
    inverse = draft.schema.inverse(edge.relation)
    # Nearly every such link is a mirror, which the index tells without reading the other side's files.
    is_mirror = is_claimed(draft.view, target, inverse, entity)
    if not (is_mirror or draft.claims(target, inverse, entity.ref)):
        draft.link(entity, edge.relation, target)


def _follow_rename(draft: Draft, entity: Entity, edge: Assertion, target: Entity) -> None:
    """Point an edge at its target's new name. The rename was made in a clone that lacked this edge."""
    draft.retract(entity, edge.relation, edge.target)
    draft.claim(entity, Claim(edge.relation, target.ref, edge.origin, edge.confidence))
    draft.link(entity, edge.relation, target)
