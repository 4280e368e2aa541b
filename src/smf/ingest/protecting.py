"""Making protection reach back: the stored version of a source is closed before the new one joins it."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial

from smf.domain.errors import Refused
from smf.domain.sources import Note, Skipped
from smf.edits import reclassify
from smf.edits.forget import erasing
from smf.ingest.batches import Parsed
from smf.ingest.exposure import Need
from smf.ingest.intake import Outcome
from smf.workspace.origins import PROTECT
from smf.workspace.workspace import Regenerate, Workspace


def protect(
    workspace: Workspace,
    parsed: Parsed,
    need: Need,
    store: Callable[[list[Parsed]], list[Outcome | Skipped | Need]],
    regenerate: Regenerate,
) -> Iterator[Outcome | Skipped | Note]:
    """Each step lands before the new version does, so an interrupted import takes up the same work again."""
    name, met = parsed.source.origin.name, []
    while need not in met:
        met.append(need._replace(exposed=deepcopy(need.exposed)))
        try:
            notes = _meet(workspace, need, regenerate)
        except Refused as refusal:
            yield Skipped(name, f"It asks for more protection than its stored version has. {refusal.message}")
            return
        yield from (Note(name, text) for text in (need.described(is_done=True), *notes))
        outcome = store([parsed])[0]
        if not isinstance(outcome, Need):
            yield outcome
            return
        need = outcome
    yield Skipped(name, f"{need.entity.ref} could not be protected. Forget it, and import this file again.")


def _meet(workspace: Workspace, need: Need, regenerate: Regenerate) -> Sequence[str]:
    """Returns what else the caller should know."""
    if need.exposed is None:
        raised = reclassify.raise_level(workspace, need.entity.address, str(need.level))
        regenerate(workspace)
        return raised.notes
    planned = workspace.write(partial(erasing.plan, selection=need.exposed, doing=PROTECT), dry_run=True)
    erasing.carry_out(workspace, planned.selection, regenerate, PROTECT, bury=False)
    copies = [quote.ref for quote in planned.passages if quote.entity != need.entity.ref]
    return [
        *(f"{ref} repeated those words, and was erased too." for ref in copies),
        *(f'In force again: "{one.title}" ({one.ref}).' for one in planned.revived),
        *planned.git_notes,
    ]
