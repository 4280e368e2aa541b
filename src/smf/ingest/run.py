"""One import, from what the readers found to its report."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from smf.cluster.workers import ALONE, Workers
from smf.domain.errors import BadInput
from smf.domain.levels import ALL_SCOPES
from smf.domain.passages import digest
from smf.domain.sources import Conversation, Document, Origin, Skipped
from smf.ingest import conversations, documents, stages
from smf.ingest.batches import Parsed, admitted, batches
from smf.ingest.exposure import Need, NeedsProtection
from smf.ingest.intake import Intake, Outcome
from smf.ingest.preview import Preview
from smf.ingest.report import Ingested, Tally
from smf.sources import FORMATS, UNKNOWN_FORMAT, Found
from smf.store import files
from smf.workspace import derived
from smf.workspace.draft import Draft
from smf.workspace.workspace import Regenerate, Workspace

_FAILURES_NAMED = 5


def ingest(
    workspace: Workspace,
    found: Iterable[Found],
    options: Intake,
    names: Sequence[str],
    *,
    embed: bool,
    regenerate: Regenerate,
    on_progress: Callable[[int, int], None] | None = None,
    workers: Workers = ALONE,
) -> Ingested:
    """`names` says what is being imported, so that running it again after an interruption keeps its id."""
    bookmark = _Bookmark(workspace, options, names)
    tally = Tally(written=bookmark.resumed)
    preview = Preview()
    kept = f"What was stored until then is kept, as import {bookmark.import_id}; run it again to go on."
    # The later stages link to the same hubs, and catch up with them once for all.
    with workspace.index.bulk(), workspace.in_steps(kept):
        for batch in batches(
            admitted(workspace, _placeless(found) if options.uploaded else found, options, tally)
        ):
            bookmark.keep()
            store = partial(_store_all, workspace, options, bookmark.import_id)
            for parsed, outcome in zip(batch, store(batch), strict=True):
                if isinstance(outcome, Need):
                    from smf.ingest.protecting import protect

                    for each in protect(workspace, parsed, outcome, store, regenerate):
                        tally.add(each)
                elif options.dry_run and isinstance(outcome, Outcome):
                    tally.add(preview.corrected(parsed, outcome))
                else:
                    tally.add(outcome)
    report = tally.report(bookmark.import_id, options.dry_run)
    refs = [ref for ref in dict.fromkeys([*bookmark.earlier, *report.refs]) if ref not in tally.restored]
    if options.dry_run:
        stages.preview(workspace, options.level, len(refs), report.passages, tally.characters)
        return report
    from smf.knowledge.retirements import watching

    with watching(workspace) as retirements, workspace.afterwards():
        if bookmark.resumed:
            retirements.add_untold()
        stages.follow_up(workspace, refs, embed=embed, on_progress=on_progress, workers=workers)
        if bookmark.resumed:
            # Which people and topics the interrupted run had yet to describe anew was lost with it.
            derived.describe(workspace, workspace.read(lambda view: view.entities(), ALL_SCOPES))
        bookmark.drop()
    return replace(report, retired=retirements.report())


def refuse_if_fruitless(report: Ingested) -> Ingested:
    """An import that could read nothing is an error; one that read anything reports the rest."""
    failures = [skipped for skipped in report.skipped if not skipped.harmless]
    if not failures or report.sources or report.unchanged:
        return report
    lines = [f"{skipped.path}: {skipped.reason}" for skipped in failures[:_FAILURES_NAMED]]
    if more := len(failures[_FAILURES_NAMED:]):
        lines.append(f"And {more:,} more.")
    fix = "Nothing was stored."
    if any(UNKNOWN_FORMAT in skipped.reason for skipped in failures):
        fix += f" The formats are {', '.join(FORMATS)}; --format names one."
    raise BadInput("\n  ".join(lines), fix)


class _Bookmark:
    """Holds the id of an import from its first write to its end."""

    def __init__(self, workspace: Workspace, options: Intake, names: Sequence[str]) -> None:
        wanted = names and not options.dry_run
        self._path = f"{workspace.index.home}/import-{digest(repr(options), *names)}" if wanted else ""
        held = (files.read_bytes(self._path) or b"").decode(errors="replace") if self._path else ""
        self.import_id = held or f"{workspace.now()[:10]}-{os.urandom(3).hex()}"
        touched = workspace.read(lambda view: view.touched_by(held), ALL_SCOPES) if held else []
        self.earlier = [entity.ref for entity in touched]
        """What the interrupted run stored, which the later stages have yet to see."""
        self.resumed = bool(touched)

    def keep(self) -> None:
        if self._path and not os.path.exists(self._path):
            # Without it an interrupted import still resumes, only under a second id.
            with suppress(OSError):
                files.write_bytes(self._path, self.import_id.encode())

    def drop(self) -> None:
        with suppress(OSError):
            os.unlink(self._path)


def _placeless(found: Iterable[Found]) -> Iterator[Found]:
    for item in found:
        yield (
            replace(item, origin=Origin(item.origin.name))
            if isinstance(item, Conversation | Document)
            else item
        )


def _store_all(
    workspace: Workspace, options: Intake, import_id: str, batch: list[Parsed]
) -> list[Outcome | Skipped | Need]:
    def store(draft: Draft) -> list[Outcome | Skipped | Need]:
        draft.import_id = import_id
        return [_store_one(draft, parsed, options) for parsed in batch]

    return workspace.write(store, dry_run=options.dry_run)


def _store_one(draft: Draft, parsed: Parsed, options: Intake) -> Outcome | Skipped | Need:
    try:
        if isinstance(parsed.source, Conversation):
            return conversations.store(draft, parsed.source, parsed.passages, options)
        return documents.store(draft, parsed.source, parsed.passages, options)
    except NeedsProtection as stopped:
        return stopped.need
