"""Keeping the marked sections of a document under `protected/`, with the same reference as the rest."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from smf.domain import documents, sections, sentences
from smf.domain.entities import Entity, Meta
from smf.domain.errors import Refused
from smf.domain.levels import rank
from smf.domain.passages import Passage, digest
from smf.domain.sources import Document
from smf.edits.forget import copies, erasure, withdrawal
from smf.edits.forget.selection import Selection
from smf.workspace import removal
from smf.workspace.draft import Draft
from smf.workspace.origins import PROTECT, twins_of

ACTION = PROTECT


def store(draft: Draft, entity: Entity, parts: Sequence[Document]) -> int:
    """Returns how many passages are new."""
    return sum(
        _put(draft, entity, part.level or entity.level, part.text) for part in parts if part.text.strip()
    )


def within(document: Document, level: str) -> Document:
    """Put back into a document's text the sections that are no better protected than the whole will be."""
    overtaken = [part for part in document.protected if rank(part.level or level) <= rank(level)]
    held = {
        number: sections.marked(part.level or level, text)
        for part in overtaken
        for number, text in sections.parse(part.text).items()
    }
    higher = tuple(part for part in document.protected if part not in overtaken)
    return (
        replace(document, text=sections.restore(document.text, held), protected=higher) if held else document
    )


def move_out(draft: Draft, entity: Entity, above: str) -> None:
    """Protect the sections that are marked, in the stored text, with a level above the given one."""
    held = {twin.address.audience: draft.node(twin).content for twin in twins_of(draft, entity)}
    last = max((number for text in held.values() for number in sections.parse(text)), default=0)
    text, marked = sections.split(draft.node(entity).content, above, last)
    if not marked:
        return
    for level in dict.fromkeys(section.level for section in marked):
        added = "".join(sections.render(section) for section in marked if section.level == level)
        earlier = held.get(level, "").rstrip("\n")
        _put(draft, entity, level, f"{earlier}\n\n{added}" if earlier else added)
    _withdraw(draft, entity, text, "\n".join(section.text for section in marked))


def _withdraw(draft: Draft, entity: Entity, shown: str, hidden: str) -> None:
    """What was open until now lives on in earlier wordings, facts, links and checksums, which go too."""
    node, selection = draft.node(entity), Selection(entity.ref)
    withdrawal.add_moved(selection, node, shown, hidden, (p for p in node.passages if p.superseded))
    texts = {passage.id: passage.text for passage in node.passages}
    selection.passages.setdefault(entity.address, set())
    selection.facts[entity.address] = {
        fact.id
        for fact in node.ledger.facts.values()
        if _is_hidden(fact.text, shown, hidden)
        or (fact.why and fact.why in hidden)
        or (not sentences.stating(shown, fact.text) and texts.get(fact.passage, "") not in shown)
    }
    copies.add_closing_notes(draft, selection)
    erasure.erase(draft, selection)
    draft.edits.set_content(entity, shown)
    draft.edits.batch.action = ACTION
    for ref in {claim.target for claim in node.claims if claim.via and claim.via not in shown}:
        removal.part(draft, entity, ref, {})
    changed = {p.id: "" for p in node.passages if not p.superseded and p.text not in shown}
    erasure.forget_checksums(draft, entity, node, changed)


def _is_hidden(statement: str, shown: str, hidden: str) -> bool:
    """Whether a statement was drawn from a hidden sentence rather than from one that stays."""
    wanted = set(sentences.words(statement))
    matches = (" ".join(sentences.stating(text, statement)) for text in (hidden, shown))
    in_hidden, in_shown = (len(wanted.intersection(sentences.words(match))) for match in matches)
    return in_hidden > in_shown


def _put(draft: Draft, entity: Entity, level: str, text: str) -> int:
    address = entity.address._replace(audience=level)
    if address == entity.address:
        raise Refused(f"{entity.ref} lies in the folder for {level} sections.", "Run `smf check --repair`.")
    meta = Meta(digest(entity.id, level), entity.title, entity.subtype, entity.time, level, entity.scope)
    twin = Entity.described(address, meta)
    node = draft.store.read_as_written(address)
    if node and node.content == text:
        return 0
    before = list(node.passages) if node else []
    pieces = _identified(documents.cut(text), before, level)
    if node is None:
        draft.created[address] = twin
        draft.edits.set_meta(address, meta)
    draft.edits.set_content(twin, text)
    kept = {piece.id for piece in pieces}
    draft.edits.set_superseded(twin, [passage for passage in before if passage.id not in kept])
    draft.record(twin, ACTION, passages={piece.id: piece.checksum for piece in pieces})
    return len(kept - {passage.id for passage in before})


def _identified(pieces: list[Passage], before: list[Passage], level: str) -> list[Passage]:
    """Ids begin with the level's initial, so that none is also an id in the open part."""
    known = {passage.checksum: passage.id for passage in before if not passage.superseded}
    taken = {passage.id for passage in before}
    fresh = (name for number in count(1) if (name := f"{level[0]}{number}") not in taken)
    return [replace(piece, id=known.pop(piece.checksum, "") or next(fresh)) for piece in pieces]
