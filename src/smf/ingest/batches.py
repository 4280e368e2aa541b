"""Admitting sources and grouping them, in batches short enough that other writers get their turn."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from smf.domain.entities import Exported
from smf.domain.levels import DEFAULT_LEVEL
from smf.domain.passages import Passage
from smf.domain.sources import Document, Note, Skipped, Source
from smf.ingest import admission, documents, identity
from smf.ingest.intake import Intake
from smf.ingest.report import Tally
from smf.sources import Found
from smf.workspace.workspace import Workspace

_BATCH_PASSAGES = 2_000
_BATCH_SOURCES = 200
_BATCH_CHARACTERS = 4_000_000


class Parsed(NamedTuple):
    source: Source
    passages: Sequence[Passage]
    marks: Sequence[str]
    """Two sources that share one may be the same."""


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


def _parsed(source: Source) -> Parsed | None:
    passages = identity.passages_of(source)
    if passages or (documents.has_header(source) if isinstance(source, Document) else source.deleted):
        return Parsed(source, passages, identity.content_marks(source, passages))
    return None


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


def _restore(workspace: Workspace, exported: Exported, options: Intake, tally: Tally) -> None:
    from smf.edits.restore import restore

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
