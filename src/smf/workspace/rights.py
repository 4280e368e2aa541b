"""Who may destroy, rename or reclassify something: its author, a steward, or the memory's owner."""

import os
from collections.abc import Collection, Iterable

from smf.domain.entities import Entity, Node
from smf.domain.errors import Refused
from smf.domain.names import slugify
from smf.index.graph import mentions
from smf.policy.access import listed_people
from smf.workspace.draft import Draft
from smf.workspace.naming import MENTION

_BY_HAND = ""
"""The author of what was typed into the files, which only the owner can answer for."""


def is_steward(draft: Draft) -> bool:
    """The owner is whoever owns the memory's folder, while they do not read under a name."""
    if draft.callers_view.reader.identity is None and os.geteuid() in (0, os.stat(draft.store.root).st_uid):
        return True
    person = listed_people(draft.store.settings).get(slugify(draft.author))
    return person is not None and person.steward


def require_right(draft: Draft, doing: str, entity: Entity, passages: Collection[str] | None = None) -> None:
    """Refuse unless the caller wrote these passages, or with None the whole entity, or is a steward."""
    if not is_steward(draft):
        seen = draft.callers_view.at(entity.address)
        what = entity.ref if seen else "a part that is hidden from you"
        require_own(draft, doing, what, _authors(draft, entity, passages))


def require_own(draft: Draft, doing: str, what: str, authors: Iterable[str]) -> None:
    if any(slugify(author) != slugify(draft.author) for author in authors) and not is_steward(draft):
        raise Refused(
            f"Someone else wrote {what}, so only the memory's owner or a steward may {doing} it.",
            "Nothing was changed. You can correct it, or ask the owner to make you a steward.",
        )


def _authors(draft: Draft, entity: Entity, passages: Collection[str] | None) -> set[str]:
    node = draft.node(entity)
    if node.meta.evidence and node.is_derived:
        cited = filter(None, map(draft.view.cited, node.meta.evidence[:1]))
        return {name for one in cited for name in _authors(draft, one.entity, [one.passage.id])} or {_BY_HAND}
    if node.is_derived and all(record.action == MENTION for record in node.records[:1]):
        # A person or topic is shared by everything that names it.
        naming = (near.entity for near in mentions(draft.view, entity))
        return {
            _maker(node),
            *(_maker(draft.node(one)) for one in naming if one.address.type != entity.address.type),
        }
    first = {name: record.by for record in reversed(node.records) for name in record.passages}
    if passages is None:
        return {_maker(node), *(first.get(passage.id, _BY_HAND) for passage in node.passages)}
    return {first.get(name, _BY_HAND) for name in passages}


def _maker(node: Node) -> str:
    """A page that someone wrote by hand gets its first line of provenance from whoever links to it."""
    made = (record.by for record in node.records if record.passages or record.action == MENTION)
    return next(made, node.records[0].by if node.records and node.is_derived else _BY_HAND)
