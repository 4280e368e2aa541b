"""One import, from what the readers found to its report."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from smf.cluster.workers import ALONE, Workers
from smf.domain.entities import Entity, Exported
from smf.domain.errors import BadInput
from smf.domain.levels import ALL_SCOPES, DEFAULT_LEVEL
from smf.domain.passages import Passage, digest
from smf.domain.sources import Conversation, Document, Note, Origin, Skipped, Source
from smf.ingest import admission, conversations, documents, identity, stages
from smf.ingest.admission import Intake
from smf.ingest.protection import Need, NeedsProtection, protect
from smf.ingest.report import Ingested, Outcome, Tally
from smf.ingest.restore import restore
from smf.knowledge.retirements import watching
from smf.sources.formats import FORMATS
from smf.sources.reader import UNKNOWN_FORMAT, Found
from smf.store import files
from smf.workspace import derived
from smf.workspace.draft import Draft
from smf.workspace.workspace import Regenerate, Workspace

_FAILURES_NAMED = 5


_BATCH_PASSAGES = 2_000
_BATCH_SOURCES = 200
_BATCH_CHARACTERS = 4_000_000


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


class Parsed(NamedTuple):
    source: Source
    passages: Sequence[Passage]
    marks: Sequence[str]
    """Two sources that share one may be the same."""


@dataclass
class _Unwritten:
    entity: Entity
    checksums: str = ""
    """Joined, since a large export has millions."""


@dataclass
class Preview:
    _by_mark: dict[str, _Unwritten] = field(default_factory=dict)

    def corrected(self, parsed: Parsed, outcome: Outcome) -> Outcome:
        """What an earlier source of this run would have stored is not new a second time."""
        earlier = next(filter(None, map(self._by_mark.get, parsed.marks)), None) or _Unwritten(outcome.entity)
        known = set(earlier.checksums.split())
        new = [passage for passage in outcome.new if passage.checksum not in known]
        repeated = len(outcome.new) - len(new)
        # Two chats that merely open with the same greeting are stored apart.
        if not parsed.source.key and 2 * repeated <= min(len(known), len(outcome.new)):
            earlier, new, repeated = _Unwritten(outcome.entity), list(outcome.new), 0
        earlier.checksums += "".join(f" {passage.checksum}" for passage in new)
        self._by_mark.update(dict.fromkeys(parsed.marks, earlier))
        if not repeated:
            return outcome
        unchanged = outcome.unchanged + repeated
        return replace(outcome, entity=earlier.entity, new=new, unchanged=unchanged, described=False)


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
                    again = partial(_store_alone, store, parsed)
                    for each in protect(workspace, parsed.source.origin.name, outcome, again, regenerate):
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


def admitted(workspace: Workspace, found: Iterable[Found], options: Intake, tally: Tally) -> Iterator[Parsed]:
    # One file may hold thousands of sources, and is reported once.
    masked: dict[str, Counter[str]] = {}
    remarks: dict[Note, None] = {}
    for item in found:
        if isinstance(item, Skipped | Note):
            tally.add(_masked(workspace, item))
            continue
        if isinstance(item, Exported):
            _restore(workspace, item, options, tally)
            continue
        passed = admission.admit(workspace, item, options.level)
        name = passed.sources[0].origin.name
        if passed.masked:
            masked.setdefault(name, Counter()).update(passed.masked)
        remarks.update(dict.fromkeys(Note(name, remark) for remark in passed.remarks))
        parsed = list(filter(None, map(_parsed, passed.sources)))
        if passed.forgotten:
            reason = f"Passages that were forgotten earlier stay out: {passed.forgotten}."
            tally.add(Skipped(name, reason, harmless=True))
        elif not parsed:
            tally.add(Skipped(name, "It holds no text.", harmless=True))
        yield from parsed
    for note in remarks:
        tally.add(note)
    for name, kinds in masked.items():
        tally.add(Note(name, f"Masked: {', '.join(f'{kind} ({count:,})' for kind, count in kinds.items())}."))


def batches(sources: Iterable[Parsed]) -> Iterator[list[Parsed]]:
    """A source that may repeat one in the batch starts the next, where the index can find that one."""
    batch: list[Parsed] = []
    seen: set[str] = set()
    passages = characters = 0
    for parsed in sources:
        is_full = (
            len(batch) >= _BATCH_SOURCES or passages >= _BATCH_PASSAGES or characters >= _BATCH_CHARACTERS
        )
        if is_full or not seen.isdisjoint(parsed.marks):
            yield batch
            batch, seen, passages, characters = [], set(), 0, 0
        batch.append(parsed)
        seen.update(parsed.marks)
        passages += len(parsed.passages)
        characters += sum(len(passage.text) for passage in parsed.passages)
    if batch:
        yield batch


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


def _store_alone(
    store: Callable[[list[Parsed]], list[Outcome | Skipped | Need]], parsed: Parsed
) -> Outcome | Skipped | Need:
    return store([parsed])[0]


def _store_one(draft: Draft, parsed: Parsed, options: Intake) -> Outcome | Skipped | Need:
    try:
        if isinstance(parsed.source, Conversation):
            return conversations.store(draft, parsed.source, parsed.passages, options)
        return documents.store(draft, parsed.source, parsed.passages, options)
    except NeedsProtection as stopped:
        return stopped.need


def _parsed(source: Source) -> Parsed | None:
    passages = identity.passages_of(source)
    if passages or (documents.has_header(source) if isinstance(source, Document) else source.deleted):
        return Parsed(source, passages, identity.content_marks(source, passages))
    return None


def _restore(workspace: Workspace, exported: Exported, options: Intake, tally: Tally) -> None:
    if workspace.identity is not None:
        reason = "An export brings its own authors, levels and deletions, so only the owner may import it."
        tally.add(Skipped(exported.origin.name, reason))
        return
    if options.level != DEFAULT_LEVEL or options.scope:
        reason = "An export brings its own levels and scopes. Import it without --level and --scope."
        tally.add(Skipped(exported.origin.name, reason))
        return
    restored = restore(workspace, exported, options.dry_run)
    tally.refs |= dict.fromkeys(restored.refs)
    tally.restored.update(restored.refs)
    tally.passages += restored.passages
    tally.unchanged += restored.unchanged
    tally.skipped += restored.skipped


def _masked(workspace: Workspace, item: Skipped | Note) -> Skipped | Note:
    """A reason may quote a title or a value, and reports end up in logs."""
    if isinstance(item, Skipped):
        return replace(item, reason=workspace.gate.mask(item.reason))
    return replace(item, text=workspace.gate.mask(item.text))
