"""One deliberate write: a line in the author's note, and the entity that it makes, if it has a type."""

from dataclasses import replace

from smf.browse.decisions import status_of
from smf.browse.standing import Standings
from smf.domain import sections
from smf.domain.entities import Entity
from smf.domain.errors import BadInput
from smf.domain.facts import COMPLETION, DECISION, ENTITY_KINDS, FACT, Fact
from smf.domain.levels import PERSON_SCOPE, audience_of, may_name, rank, readers_of, stricter
from smf.domain.names import name_key, well_formed
from smf.domain.results import CANCELLED, DONE, Remembered
from smf.domain.schema import EntityType
from smf.domain.times import AmbiguousDate, normalise, resolve_date
from smf.index.names import find, resolve
from smf.knowledge import deliberate
from smf.workspace import naming, notes
from smf.workspace.draft import ABOUT, Draft
from smf.workspace.notes import Note, Place, name_entity

MAX_NOTE_CHARACTERS = 1_000_000
_PLAIN = ("fact", "memory", "preference")


def remember(draft: Draft, note: Note) -> Remembered:
    note = admitted_note(draft, note)
    kind, subtype = _type_of(draft, note.type or _implied_type(draft, note))
    if kind and kind.named:
        if note.replaces or note.closes or note.cancels or note.why or note.owner or note.due:
            raise BadInput(f"One of {kind.name} has no reason, owner or due date, and replaces nothing.")
        return replace(name_entity(draft, note, kind, subtype), masked=note.masked)
    stated = _stated(draft, note, kind, subtype) if kind else None
    noted = notes.append(
        draft, worded(note, stated.due if stated else note.due), note.at or draft.now, place_of(draft, note)
    )
    closes = note.closes is not None or note.cancels is not None
    learned = deliberate.learn(draft, noted, stated, kind.name if kind else None, note.about, closes=closes)
    statement = deliberate.speaking_for(noted, learned)
    if note.replaces is not None:
        deliberate.replace_statement(draft, statement, note.replaces)
    if note.closes is not None:
        deliberate.close_commitment(draft, statement, note.closes)
    if note.cancels is not None:
        deliberate.close_commitment(draft, statement, note.cancels, cancelled=True)
    _link_subjects(draft, note, statement.entity)
    return Remembered(
        statement.ref if stated else noted.ref, unchanged=not draft.edits.batch, masked=note.masked
    )


def close(draft: Draft, ref: str, cancelled: bool, at: str | None) -> Remembered:
    """The note repeats the commitment's words, so it is kept for the same readers."""
    promise, outcome = deliberate.named_commitment(draft, ref), CANCELLED if cancelled else DONE
    if status_of(promise, Standings(draft.callers_view).of(promise)) == outcome:
        return Remembered(promise.ref, unchanged=True)
    text = f"{outcome.capitalize()}: {promise.text}"
    noted = notes.append(draft, text, at or draft.now, Place.of(promise.entity), anew=True)
    deliberate.learn(draft, noted, Fact("", COMPLETION, text, {}, status=outcome), closes=True)
    deliberate.close_commitment(draft, noted.statement, ref, cancelled=cancelled)
    return Remembered(promise.ref)


def place_of(draft: Draft, note: Note) -> Place:
    """What replaces or closes something will repeat part of it, so it is never less protected."""
    level, audience, scope = note.level, audience_of(note.level), note.scope
    for ref in filter(None, (note.replaces, note.closes, note.cancels)):
        old = deliberate.named_statement(draft, ref).entity
        level = stricter(level, old.level)
        if not readers_of(audience):
            audience = old.address.audience if readers_of(old.address.audience) else audience_of(level)
        if not may_name(audience, old.address.audience):
            raise BadInput(f"{ref} is kept for other readers than the rest.", "Save a note for each.")
        if scope is None and old.scope and old.scope.startswith(PERSON_SCOPE):
            scope = old.scope
    return Place(level, audience, scope)


def _implied_type(draft: Draft, note: Note) -> str | None:
    """An owner or a due date makes a commitment, and a reason a decision; a successor has the same type."""
    if note.replaces is not None and not (replaced := deliberate.named_statement(draft, note.replaces)).id:
        return replaced.entity.subtype if replaced.subtype == "rule" else replaced.entity.address.type
    if note.owner or note.due:
        return draft.schema.find_folder("commitment")
    return draft.schema.find_folder("decision") if note.why else None


def _stated(draft: Draft, note: Note, kind: EntityType, subtype: str | None) -> Fact:
    due = None if note.due is None else due_date(note.due, note.at or draft.now)
    role = str(kind.role) if kind.role in ENTITY_KINDS else FACT
    return Fact(
        "",
        role,
        note.text,
        {},
        subtype=subtype,
        by=(note.owner,) if note.owner else (),
        due=due,
        why=note.why,
    )


def due_date(phrase: str, said: str) -> str:
    try:
        return normalise(phrase)
    except AmbiguousDate:
        raise
    except BadInput:
        if resolved := resolve_date(phrase, said, True):
            return resolved
        raise


def worded(note: Note, due: str | None) -> str:
    """The note is the receipt, so it holds all that was said."""
    details = {"Why": note.why, "Owner": note.owner, "Due": due}
    return "\n".join([note.text, *(f"{label}: {value}" for label, value in details.items() if value)])


def _link_subjects(draft: Draft, note: Note, holder: Entity) -> None:
    for name in note.about:
        if (subject := _subject(draft, name, holder)) and subject.ref != holder.ref:
            roles = [draft.schema.role_of(entity.address.type) for entity in (holder, subject)]
            draft.link(holder, "justifies" if roles == ["reason", DECISION] else ABOUT, subject)


def admitted_note(draft: Draft, note: Note) -> Note:
    rank(note.level)
    if note.closes is not None and note.cancels is not None:
        raise BadInput("`closes` and `cancels` cannot be given together.", "Nothing was stored.")
    if len(note.text) > MAX_NOTE_CHARACTERS:
        raise BadInput(
            f"The text is over {MAX_NOTE_CHARACTERS:,} characters.", "Save it as a file and ingest that."
        )
    given = [
        well_formed(words).strip() for words in (note.text, note.why or "", note.owner or "", *note.about)
    ]
    allowed = [draft.gate.admit_note(words) for words in given]
    # A note is one statement, so a marker around any of it protects all of it.
    level, (text, why, owner, *about) = sections.raised(note.level, allowed)
    if not text.strip():
        raise BadInput("There is nothing to remember: the text is blank.", "Nothing was stored.")
    return replace(
        note,
        text=text.strip(),
        why=why or None,
        owner=owner or None,
        about=tuple(filter(None, about)),
        level=level,
        masked=allowed != given,
    )


def _type_of(draft: Draft, word: str | None) -> tuple[EntityType | None, str | None]:
    if word is None or (name_key(word) in _PLAIN and not draft.schema.find_type(word)):
        return None, None
    kind, subtype = draft.schema.resolve_type(word)
    return (None, None) if kind.role == "source" else (kind, subtype)


def _subject(draft: Draft, name: str, readers: Entity) -> Entity | None:
    """A name that nothing bears yet becomes a topic; a reference must exist."""
    if "/" in name and draft.schema.find_type(name.partition("/")[0]):
        return resolve(draft.callers_view, name)
    for folder in (*draft.schema.folders("who"), *draft.schema.folders("topic")):
        if found := naming.find_named(draft, folder, name, readers):
            return found
    return find(draft.callers_view, name) or naming.mention(draft, "topic", name, readers)
