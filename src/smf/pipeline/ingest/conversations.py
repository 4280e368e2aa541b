"""Storing a conversation: as a new transcript, or as the new turns of one that is there."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from smf.domain import marks
from smf.domain.entities import Entity, Meta, Node
from smf.domain.names import one_line
from smf.domain.passages import USER, Passage, digest, next_version
from smf.domain.sources import Conversation
from smf.domain.transcript import MADE_UP, is_usable_id
from smf.pipeline import naming
from smf.pipeline.draft import Draft
from smf.pipeline.ingest import intake
from smf.pipeline.ingest.intake import ACTION, Intake, Outcome
from smf.pipeline.ingest.overlap import Overlap, overlap

PARTICIPANT = "participant"
_FEWEST_TIMED = 2
"""So many turns with the same speaker, time and words make two exports windows on one chat."""


def passages_of(conversation: Conversation) -> list[Passage]:
    """Not yet identified."""
    return [
        Passage("", turn.text, turn.speaker, turn.time, turn.id, turn.thread, turn.offset)
        for turn in conversation.turns
        if turn.text.strip()
    ]


def marks_of(conversation: Conversation, turns: Sequence[Passage]) -> list[str]:
    place, title = intake.place_of(conversation.origin), one_line(conversation.title)
    return marks.of_conversation(conversation.key, title, conversation.subtype, place, turns)


def store(draft: Draft, conversation: Conversation, turns: Sequence[Passage], options: Intake) -> Outcome:
    for entity, node in intake.candidates(draft, marks_of(conversation, turns), options.scope):
        is_thread = node.meta.subtype == conversation.subtype == marks.MAIL
        if node.meta.transcript and (node.meta.key == conversation.key or is_thread):
            found = overlap(conversation, turns, node, same_file=intake.came_from(node, conversation.origin))
            if _is_same(conversation, turns, node, found, conversation.time or options.at):
                intake.check_level(entity, options.level_of(conversation))
                trusted = found if is_thread else _trusted(found, turns, node)
                outcome = _extend(draft, entity, conversation, turns, trusted, options)
                return intake.noting_missed_date(
                    outcome, node, conversation.origin, conversation.time or options.at
                )
    return _create(draft, conversation, turns, options)


def _is_same(
    conversation: Conversation, turns: Sequence[Passage], node: Node, found: Overlap, time: str | None
) -> bool:
    if conversation.key and conversation.key_is_unique:
        return True
    if not conversation.key and _is_another_day(turns, node, found, time):
        return False
    reworded = len(found.changed) - found.renamed
    if reworded and not (found.only_grew and _mostly_shared(turns, node, found, reworded)):
        return intake.came_from(node, conversation.origin) and len(found.shared) + found.renamed >= reworded
    to_the_minute = found.renamed + sum("T" in (turns[at].time or "") for at in found.shared)
    is_window = to_the_minute >= _FEWEST_TIMED
    return bool(conversation.key) or is_window or _mostly_shared(turns, node, found, len(found.changed))


def _is_another_day(turns: Sequence[Passage], node: Node, found: Overlap, time: str | None) -> bool:
    """Daily meetings open alike. But the date may be an export's, so one that holds the other is the same."""
    if not time or not node.meta.time or time[:10] == node.meta.time[:10] or any(turn.time for turn in turns):
        return False
    return len(found.shared) < min(len(turns), sum(not passage.superseded for passage in node.passages))


def _mostly_shared(turns: Sequence[Passage], node: Node, found: Overlap, grown: int = 0) -> bool:
    return bool(found.shared) and 2 * (len(found.shared) + grown) > min(len(turns), len(node.passages))


def _trusted(found: Overlap, turns: Sequence[Passage], node: Node) -> Overlap:
    """In a file that continues a conversation, a bare "ok" with no id or time is a new "ok"."""
    if _mostly_shared(turns, node, found):
        return found
    certain = {at: held for at, held in found.shared.items() if turns[at].turn or turns[at].time}
    return replace(found, shared=certain)


def _create(draft: Draft, conversation: Conversation, turns: Sequence[Passage], options: Intake) -> Outcome:
    first, title, level = turns[0], one_line(conversation.title), options.level_of(conversation)
    time = next((turn.time for turn in turns if turn.time), None) or conversation.time or options.at
    telling = [first.time or "", first.turn or "", first.speaker or ""]
    # Without a time, only its words tell one "chat" from another.
    words = "" if conversation.key_is_unique or first.time else digest(*(t.checksum for t in turns[:2]))
    identity = digest(conversation.key or title, options.scope or "", words, *telling)
    type_name = draft.schema.folder("source")
    slug, entity_id = naming.dated_slug(draft, type_name, title, time, level, identity)
    meta = Meta(entity_id, title, conversation.subtype, time, level, options.scope)
    entity = draft.create(type_name, slug, replace(meta, transcript=True, key=conversation.key), ACTION)
    new = _identified(turns, Overlap(), set())
    _append(draft, entity, (), new, options)
    draft.record(entity, ACTION, **intake.receipt(conversation.origin, new))
    return Outcome(entity, new, written=True)


def _extend(
    draft: Draft,
    entity: Entity,
    conversation: Conversation,
    turns: Sequence[Passage],
    found: Overlap,
    options: Intake,
) -> Outcome:
    node = draft.node(entity)
    taken = {passage.id for passage in node.passages} | {passage_id for passage_id, _ in node.written()}
    new = _identified(turns, found, taken)
    vouched = list(new)
    # Another file that holds the same turns keeps them alive when the first import is undone.
    if not intake.is_known_file(node, conversation.origin):
        stored = {passage.id: passage for passage in node.passages}
        shared = found.shared.items()
        vouched[:0] = [
            stored[held] if at in found.quoted else replace(turns[at], id=held) for at, held in shared
        ]
    if new:
        _append(draft, entity, node.parts, new, options)
    if vouched:
        draft.record(entity, ACTION, **intake.receipt(conversation.origin, vouched))
    return Outcome(entity, new, len(found.shared), len(found.changed), written=bool(vouched))


def _identified(turns: Sequence[Passage], found: Overlap, taken: set[str]) -> list[Passage]:
    """The turns that are new, under the source's own ids wherever those can serve."""
    made_up = (candidate for n in count(len(taken) + 1) if (candidate := f"{MADE_UP}{n}") not in taken)
    new = []
    for position, turn in enumerate(turns):
        if position in found.shared:
            continue
        replaces = found.changed.get(position)
        own = turn.turn if turn.turn and is_usable_id(turn.turn) else None
        wanted = own or replaces or next(made_up)
        passage_id = next_version(wanted, taken) if wanted in taken else wanted
        taken.add(passage_id)
        new.append(replace(turn, id=passage_id, replaces=replaces))
    return new


def _append(draft: Draft, entity: Entity, parts: Sequence[str], new: list[Passage], options: Intake) -> None:
    draft.edits.append_turns(entity, parts, new)
    me = options.me or draft.author
    for name in dict.fromkeys(passage.speaker for passage in new if passage.speaker):
        if name == USER:
            draft.record(entity, ACTION, me=me)
        if actor := naming.speaker(draft, name, entity, me):
            draft.link(entity, PARTICIPANT, actor)
