"""The notes that deliberate writes go to, by author, day, scope and level."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from smf.domain.entities import Address, Entity, Meta
from smf.domain.levels import DEFAULT_LEVEL, audience_of
from smf.domain.names import name_key, slugify
from smf.domain.passages import Passage, digest
from smf.domain.transcript import MADE_UP
from smf.index.keys import span_of
from smf.pipeline import naming
from smf.pipeline.draft import Draft
from smf.pipeline.ingest.conversations import PARTICIPANT

ACTION = "remember"
NOTE = "note"
MOST_PER_NOTE = 250
"""Each write indexes its whole note again, so a busy day goes on in another."""


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    type: str | None = None
    about: tuple[str, ...] = ()
    at: str | None = None
    replaces: str | None = None
    closes: str | None = None
    why: str | None = None
    owner: str | None = None
    due: str | None = None
    level: str = DEFAULT_LEVEL
    scope: str | None = None
    cancels: str | None = None


class Noted(NamedTuple):
    note: Entity
    passage: Passage
    is_new: bool

    @property
    def ref(self) -> str:
        return f"{self.note.ref}#{self.passage.id}"


def append(draft: Draft, text: str, time: str, level: str, scope: str | None) -> Noted:
    """Saving the same words again on the same day, as a retry does, stores nothing."""
    (notes, following), words = _days_notes(draft, time[:10], level, scope), text.split()
    for note in [*(full for full in notes[:-1] if _may_hold(draft, full, words)), *notes[-1:]]:
        for held in draft.node(note).passages:
            if held.text.split() == words and not held.superseded:
                return Noted(note, held, is_new=False)
    if notes and len(draft.node(notes[-1]).passages) < MOST_PER_NOTE:
        note, parts = notes[-1], draft.node(notes[-1]).parts
    else:
        note, parts = _create(draft, following), ()
    # Random, so that two clones of one note never give two turns the same id.
    passage = Passage(MADE_UP + os.urandom(3).hex(), text, draft.author, time)
    draft.edits.append_turns(note, parts, [passage])
    draft.record(note, ACTION, passages={passage.id: passage.checksum})
    if author := naming.mention(draft, "who", draft.author, level, "person"):
        draft.link(note, PARTICIPANT, author)
    return Noted(note, passage, is_new=True)


def _days_notes(draft: Draft, day: str, level: str, scope: str | None) -> tuple[list[Entity], Entity]:
    """Those that there are, and the one that would be made next."""
    type_name, notes = draft.schema.folder("source"), []
    for note_id in naming.salted(digest(NOTE, name_key(draft.author), day, scope or "", level)):
        address = Address(audience_of(level), type_name, f"{day}-notes-{slugify(draft.author)}-{note_id[:4]}")
        held = draft.view.select("e.id = ?", note_id)
        if same := [
            e for e in held if (e.level, e.scope, e.address.audience) == (level, scope, address.audience)
        ]:
            notes.append(same[0])
        elif naming.is_unused(draft, address):
            return notes, Entity(address, note_id, f"Notes by {draft.author}", NOTE, day, level, scope)
    raise AssertionError("salts never run out")


def _create(draft: Draft, note: Entity) -> Entity:
    meta = Meta(note.id, note.title, NOTE, note.time, note.level, note.scope, transcript=True)
    return draft.create(note.address.type, note.address.slug, meta, ACTION)


def _may_hold(draft: Draft, note: Entity, words: list[str]) -> bool:
    """From the index, so that a full note is not read again for every later one."""
    select = "SELECT text FROM passages WHERE key BETWEEN ? AND ? AND instr(text, ?)"
    texts = draft.view.db.column(select, *span_of(note.number), max(words, key=len, default=""))
    return any(text.split() == words for text in texts)
