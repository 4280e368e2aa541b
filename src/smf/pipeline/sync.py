"""Catching up with hand edits, and repairing what can be derived."""

from collections.abc import Sequence
from functools import partial

from smf.domain.edges import NAMED
from smf.domain.entities import Entity
from smf.domain.readers import ALL_SCOPES
from smf.domain.results import Synced
from smf.index import missing_links
from smf.index.index import Refreshed
from smf.index.view import View
from smf.pipeline import abstracts
from smf.pipeline.draft import Draft
from smf.pipeline.mend import mend
from smf.pipeline.protect import protect, unsettled
from smf.pipeline.workspace import Regenerate, Workspace

_BATCH = 200


def sync(workspace: Workspace, regenerate: Regenerate, *, rebuild: bool) -> Synced:
    from smf.pipeline.remerge import remerge

    refreshed = reindex(workspace, rebuild=rebuild)
    links = workspace.restore_links()
    notes = [f"Restored {links:,} missing link(s), as after a copy without symlinks."] if links else []
    notes += [f"Restored the lines that a merge cut from {path}." for path in workspace.write(remerge)]
    notes += protect(workspace, regenerate)
    notes += workspace.read(_deleted_links, ALL_SCOPES)
    entities = workspace.read(lambda view: view.select("1"), ALL_SCOPES)
    links += mend_all(workspace, entities)
    rewritten = describe(workspace, entities)
    workspace.with_index(workspace.index.send_words)
    indexed, removed = refreshed.indexed, refreshed.removed
    if workspace.identity is not None:
        # The index counts what it did for everyone, and so also what this reader may not see.
        indexed, removed = len(entities) if rebuild else 0, 0
    problems = workspace.read(lambda view: tuple(problem for _, problem in unsettled(view)), ALL_SCOPES)
    return Synced(indexed, removed, links, rewritten, rebuild, notes=tuple(notes), problems=problems)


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


def _deleted_links(view: View) -> list[str]:
    return [
        f"Took back the edge(s) of {entity.ref} whose link was deleted."
        for entity in view.select(missing_links.HOLDERS)
    ]


def _mend(draft: Draft, entities: Sequence[Entity]) -> int:
    for entity in entities:
        if draft.view.at(entity.address):
            mend(draft, entity)
    return len(draft.edits.batch.links) + len(draft.edits.batch.removals)


def _abstracts(draft: Draft, entities: Sequence[Entity]) -> int:
    nodes = (draft.store.read(entity.address, links=False) for entity in entities)
    return abstracts.write(draft.view.index, filter(None, nodes))
