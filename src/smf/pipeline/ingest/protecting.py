"""Making protection reach back: the stored version of a source is closed before the new one joins it."""

from collections.abc import Callable, Iterator

from smf.domain.errors import Refused
from smf.domain.sources import Note, Skipped
from smf.pipeline import reclassify
from smf.pipeline.draft import Draft
from smf.pipeline.forget import erasing
from smf.pipeline.forget.erasing import Regenerate
from smf.pipeline.ingest.batches import Parsed
from smf.pipeline.ingest.intake import NeedsProtection, Outcome
from smf.pipeline.workspace import Workspace

_MOST_STEPS = 4
"""A source may be raised for its level, raised for a section, and cleared of what it now hides."""


def protect(
    workspace: Workspace,
    parsed: Parsed,
    need: NeedsProtection,
    store: Callable[[list[Parsed]], list[Outcome | NeedsProtection]],
    regenerate: Regenerate,
    *,
    dry_run: bool,
) -> Iterator[Outcome | Skipped | Note]:
    """Each step lands before the new version does, so an interrupted import takes up the same work again."""
    name = parsed.source.origin.name
    for _ in range(_MOST_STEPS):
        try:
            done = (
                _raise(workspace, need, regenerate, dry_run)
                if need.level
                else _clear(workspace, need, regenerate, dry_run)
            )
        except Refused as refusal:
            yield Skipped(name, f"It asks for more protection than its stored version has. {refusal.message}")
            return
        yield from (Note(name, text) for text in done)
        if dry_run:
            return
        outcome = store([parsed])[0]
        if isinstance(outcome, Outcome):
            yield outcome
            return
        need = outcome
    yield Skipped(name, f"{need.entity.ref} could not be protected. Forget it, and import this file again.")


def _raise(workspace: Workspace, need: NeedsProtection, regenerate: Regenerate, dry_run: bool) -> list[str]:
    level, was = str(need.level), need.entity.level
    notes: tuple[str, ...] = ()
    if not dry_run:
        notes = reclassify.raise_level(workspace, need.entity.address, level).notes
        regenerate(workspace)
    verb = "would be" if dry_run else "is"
    return [f"It was stored as {was}, and {verb} now {level}, with its earlier wordings.", *notes]


def _clear(workspace: Workspace, need: NeedsProtection, regenerate: Regenerate, dry_run: bool) -> list[str]:
    def plan(draft: Draft) -> erasing.Plan:
        assert need.exposed is not None
        return erasing.plan(draft, need.exposed, "protect")

    planned = workspace.write(plan, dry_run=True)
    if not dry_run:
        erasing.carry_out(workspace, planned.selection, regenerate, "protect", bury=False)
    verb = "would be" if dry_run else "was"
    erased = f"What it now hides {verb} erased from its stored version, facts included."
    revived = (f'In force again: "{one.title}" ({one.ref}).' for one in planned.revived)
    return [erased, *revived, *planned.git_notes]
