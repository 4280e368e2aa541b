"""Bringing what is derived from entities up to date: their index rows, symlinks and abstracts."""

from collections.abc import Sequence
from functools import partial

from smf.domain.entities import NAMED, Entity
from smf.domain.levels import ALL_SCOPES
from smf.index.index import Refreshed
from smf.index.view import View
from smf.workspace import abstracts
from smf.workspace.draft import Draft
from smf.workspace.mend import mend
from smf.workspace.workspace import Workspace

_BATCH = 200


def reindex(workspace: Workspace, *, rebuild: bool = False) -> Refreshed:
    """Compare every entity with its files."""

    def attempt() -> Refreshed:
        if rebuild:
            workspace.index.reset()
        return workspace.index.refresh(thorough=True)

    return workspace.with_index(attempt)


def link_names(workspace: Workspace, refs: Sequence[str]) -> None:
    """Write the symlinks for the names that these entities state, and for those that state theirs."""

    def naming(view: View) -> list[Entity]:
        found = []
        for entity in (entity for ref in refs for entity in view.named(ref)):
            found += view.select(
                "e.number IN (SELECT entity FROM edges WHERE basis = ?2 AND entity = ?1 UNION "
                "SELECT d.entity FROM names n CROSS JOIN edges d ON d.target = n.key "
                "WHERE n.entity = ?1 AND d.basis = ?2)",
                entity.number,
                NAMED,
            )
        return list(dict.fromkeys(found))

    with workspace.afterwards():
        mend_all(workspace, workspace.read(naming, ALL_SCOPES))


def mend_all(workspace: Workspace, entities: Sequence[Entity]) -> int:
    """Returns how many links were made or removed."""
    return sum(workspace.write(partial(_mend, entities=batch)) for batch in batches(entities))


def describe(workspace: Workspace, entities: Sequence[Entity]) -> int:
    """Bring their abstracts up to date. Returns how many changed."""
    return sum(workspace.write(partial(_abstracts, entities=batch)) for batch in batches(entities))


def batches(entities: Sequence[Entity]) -> list[Sequence[Entity]]:
    return [entities[start : start + _BATCH] for start in range(0, len(entities), _BATCH)]


def _mend(draft: Draft, entities: Sequence[Entity]) -> int:
    for entity in entities:
        if draft.view.at(entity.address):
            mend(draft, entity)
    return len(draft.edits.batch.links) + len(draft.edits.batch.removals)


def _abstracts(draft: Draft, entities: Sequence[Entity]) -> int:
    nodes = (draft.store.read(entity.address, links=False) for entity in entities)
    return abstracts.write(draft.view.index, filter(None, nodes))
