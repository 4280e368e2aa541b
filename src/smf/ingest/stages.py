"""The stages that follow the storing of text. Each can be interrupted, and `sync` resumes it."""

from collections.abc import Callable, Sequence

from smf.cluster.workers import ALONE, Workers
from smf.domain.entities import NAMED
from smf.domain.facts import RULES
from smf.domain.levels import ALL_SCOPES
from smf.index import statements
from smf.index.view import View
from smf.workspace import derived
from smf.workspace.workspace import Workspace


def follow_up(
    workspace: Workspace,
    refs: Sequence[str] | None,
    *,
    embed: bool = True,
    on_progress: Callable[[int, int], None] | None = None,
    workers: Workers = ALONE,
) -> None:
    """Take these sources, or with None whatever is pending, through the later stages.

    Without `embed`, whatever needs a model of any kind stays pending.
    """
    from smf.ingest.embed import embed_pending
    from smf.knowledge.stage import distil
    from smf.models.runtime import find_models

    with workspace.bulk():
        # A name may stand for a topic that is made only now, also in a source that an earlier run has read.
        if distil(workspace, refs, workers):
            derived.link_names(workspace, refs or workspace.read(_stating_names, ALL_SCOPES))
    workspace.with_index(workspace.index.send_words)
    if embed and refs and workers.is_spread:
        from smf.ingest.embed import embed_on

        embed_on(workers, workspace, refs, on_progress)
    if embed:
        # Text becomes searchable by meaning before the slow calls, and what they find is embedded after.
        embed_pending(workspace, find_models(), on_progress)
    if embed and _names_models(workspace):
        from smf.ingest.enrich.stage import in_passing

        in_passing(workspace, refs, on_progress)
        embed_pending(workspace, find_models(), on_progress)


def preview(workspace: Workspace, level: str, sources: int, passages: int, characters: int) -> None:
    """Warn of the model calls that an import of this size would lead to."""
    if _names_models(workspace):
        from smf.ingest.enrich.stage import announce_import

        announce_import(workspace, level, sources, passages, characters)


def pending(workspace: Workspace, view: View) -> dict[str, int]:
    """How much each stage still has to do."""
    from smf.ingest import embed
    from smf.models.runtime import find_models

    counts = {
        "extraction": len(statements.unread(view, RULES)),
        "embeddings": embed.pending(view, find_models()),
    }
    if _names_models(workspace):
        from smf.ingest.enrich import stage

        counts |= stage.pending(view)
    return counts


def notes(workspace: Workspace, view: View) -> list[str]:
    """What a user should know about the stages, such as a model that is missing."""
    from smf.ingest import embed
    from smf.models.runtime import find_models

    found = embed.notes(view, find_models())
    if _names_models(workspace):
        from smf.ingest.enrich import stage

        found += stage.notes(view)
    return found


def _stating_names(view: View) -> list[str]:
    return [each.ref for each in view.select("e.number IN (SELECT entity FROM edges WHERE basis = ?)", NAMED)]


def _names_models(workspace: Workspace) -> bool:
    return "models" in workspace.store.settings.tables
