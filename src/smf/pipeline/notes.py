"""The note that deliberate writes go to: one for each author, day, scope and level."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from smf.domain.entities import Address, Entity, Meta
from smf.domain.levels import DEFAULT_LEVEL, audience_of
from smf.domain.names import name_key, slugify
from smf.domain.passages import Passage, digest
from smf.domain.transcript import MADE_UP
from smf.pipeline import naming
from smf.pipeline.draft import Draft
from smf.pipeline.ingest.conversations import PARTICIPANT

ACTION = "remember"
NOTE = "note"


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
    note = _note_for(draft, time[:10], level, scope)
    node = None if note.address in draft.created else draft.node(note)
    for held in node.passages if node else ():
        if held.text.split() == text.split() and not held.superseded:
            return Noted(note, held, is_new=False)
    # Random, so that two clones of one note never give two turns the same id.
    passage = Passage(MADE_UP + os.urandom(3).hex(), text, draft.author, time)
    draft.edits.append_turns(note, node.parts if node else (), [passage])
    draft.record(note, ACTION, passages={passage.id: passage.checksum})
    if author := naming.mention(draft, "who", draft.author, level, "person"):
        draft.link(note, PARTICIPANT, author)
    return Noted(note, passage, is_new=True)


def _note_for(draft: Draft, day: str, level: str, scope: str | None) -> Entity:
    type_name = draft.schema.folder("source")
    for note_id in naming.salted(digest(NOTE, name_key(draft.author), day, scope or "", level)):
        slug = f"{day}-notes-{slugify(draft.author)}-{note_id[:4]}"
        for held in draft.view.select("e.id = ?", note_id):
            if (held.level, held.scope, held.address.audience) == (level, scope, audience_of(level)):
                return held
        address = Address(audience_of(level), type_name, slug)
        if naming.is_unused(draft, address):
            meta = Meta(note_id, f"Notes by {draft.author}", NOTE, day, level, scope, transcript=True)
            return draft.create(type_name, slug, meta, ACTION)
    raise AssertionError("salts never run out")
