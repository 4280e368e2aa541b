"""Catching up with hand edits, and repairing what can be derived."""

from smf.domain.levels import ALL_SCOPES
from smf.domain.results import Synced
from smf.edits.protect import protect, unsettled
from smf.index import missing_links
from smf.index.view import View
from smf.upkeep.remerge import remerge
from smf.workspace.derived import describe, mend_all, reindex
from smf.workspace.workspace import Regenerate, Workspace


def sync(workspace: Workspace, regenerate: Regenerate, *, rebuild: bool) -> Synced:
    refreshed = reindex(workspace, rebuild=rebuild)
    links = workspace.restore_links()
    notes = [f"Restored {links:,} missing link(s), as after a copy without symlinks."] if links else []
    notes += [f"Restored the lines that a merge cut from {path}." for path in workspace.write(remerge)]
    notes += protect(workspace, regenerate)
    notes += workspace.read(_deleted_links, ALL_SCOPES)
    entities = workspace.read(lambda view: view.entities(), ALL_SCOPES)
    links += mend_all(workspace, entities)
    rewritten = describe(workspace, entities)
    workspace.with_index(workspace.index.send_words)
    indexed, removed = refreshed.indexed, refreshed.removed
    if workspace.identity is not None:
        # The index counts what it did for everyone, and so also what this reader may not see.
        indexed, removed = len(entities) if rebuild else 0, 0
    problems = workspace.read(lambda view: tuple(problem for _, problem in unsettled(view)), ALL_SCOPES)
    return Synced(indexed, removed, links, rewritten, rebuild, notes=tuple(notes), problems=problems)


def _deleted_links(view: View) -> list[str]:
    return [
        f"Took back the edge(s) of {entity.ref} whose link was deleted."
        for entity in view.select(missing_links.HOLDERS)
    ]
