"""Keeping what was forgotten out of a source that is imported again."""

from dataclasses import replace

from smf.domain import documents, excisions, tombstones
from smf.domain.header import split_header
from smf.domain.passages import Passage
from smf.domain.sources import Conversation, Document, Source
from smf.domain.tombstones import UNNAMED, UNTITLED, Tombstone
from smf.pipeline.ingest.intake import place_of
from smf.pipeline.workspace import Workspace
from smf.store.tombstones import Tombstones


def without_forgotten(workspace: Workspace, source: Source) -> tuple[Source, int]:
    return leave_out(workspace.store.tombstones, source)


def leave_out(graves: Tombstones, source: Source) -> tuple[Source, int]:
    """The source without what was forgotten, and how many passages that cost it."""
    graves.refresh()
    if not graves.stamp:
        return source, 0
    kept = _without_forgotten(graves, source)
    if isinstance(kept, Document) and kept.protected:
        parts = (_without_forgotten(graves, part) for part in kept.protected)
        kept = replace(kept, protected=tuple(part for part in parts if isinstance(part, Document)))
    return kept, _size(source) - _size(kept)


def _without_forgotten(graves: Tombstones, source: Source) -> Source:
    """In the order in which they were forgotten, because each tombstone describes what the last one left."""
    position = -1
    while True:
        passages = _passages(source)
        marks = tombstones.source_marks(source.key, [(source.origin.name, place_of(source.origin))], passages)
        if (found := graves.of_source(marks, position)) is None:
            return source
        position = found
        source = _bury(source, passages, graves.all[position])


def _bury(source: Source, passages: list[Passage], tombstone: Tombstone) -> Source:
    is_talk = isinstance(source, Conversation)
    unique = isinstance(source, Conversation) and source.key_is_unique
    gone = tombstones.returning(tombstone.passages, passages, dated=is_talk, ids_are_unique=unique)
    if isinstance(source, Conversation):
        turns = [turn for turn in source.turns if turn.text.strip()]
        source = replace(source, turns=tuple(turn for at, turn in enumerate(turns) if at not in gone))
    else:
        header = excisions.header_lines(source.text)
        lines = tombstones.returning(tombstone.header, header, dated=False, ids_are_unique=False)
        source = replace(
            excisions.with_text(source, excisions.without(source.text, gone, lines)), title=source.title
        )
    if "title" in tombstone.unnamed:
        source = replace(source, title=UNTITLED)
    if "key" in tombstone.unnamed and source.key:
        source = replace(source, key=tombstones.unnamed_key(source.key))
    if "file" in tombstone.unnamed:
        source = replace(source, origin=replace(source.origin, name=UNNAMED))
    return source


def _passages(source: Source) -> list[Passage]:
    if isinstance(source, Document):
        return documents.cut(split_header(source.text)[1])
    return [
        Passage("", turn.text, turn.speaker, turn.time, turn.id) for turn in source.turns if turn.text.strip()
    ]


def _size(source: Source) -> int:
    return len(_passages(source)) + sum(map(_size, source.protected if isinstance(source, Document) else ()))
