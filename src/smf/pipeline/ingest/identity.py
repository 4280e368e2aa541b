"""Which stored source an incoming one is, whether it comes as a file, as an upload or as messages.

An edit retires what it changes, so it takes evidence: the same place or name, and text that carries on.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from smf.domain import documents, marks, sentences
from smf.domain.entities import Entity, Node
from smf.domain.facts import ACTIVE, COMMITMENT, DECISION
from smf.domain.header import split_header
from smf.domain.levels import rank, readers_of
from smf.domain.names import name_key, one_line
from smf.domain.passages import Passage, digest
from smf.domain.provenance import Record
from smf.domain.sentences import Words
from smf.domain.sources import Conversation, Origin, Source
from smf.domain.times import date_in_name
from smf.index.terms import grammar_words
from smf.index.view import View
from smf.pipeline.draft import Draft

_MOST_CANDIDATES = 20
_NAMELESS = ("messages", "stdin")
_MEETING = re.compile(
    r"\b(?:minutes|meeting|agenda|stand-?up|attendees|attendance|present:|apologies|retro(?:spective)?|sync"
    r"|weekly|daily|1:1|protokoll|notulen|compte[ -]rendu|procès-verbal|acta|ata|verbale)",
    re.I,
)
_OPENING = 200
_SAME_SUBJECT = 0.65
_LONGEST_DATE_LINE = 8


def passages_of(source: Source) -> list[Passage]:
    """Not yet identified."""
    if not isinstance(source, Conversation):
        return documents.cut(split_header(source.text)[1])
    return [
        Passage("", turn.text, turn.speaker, turn.time, turn.id, turn.thread, turn.offset)
        for turn in source.turns
        if turn.text.strip()
    ]


def place_of(origin: Origin) -> str | None:
    return digest(origin.place)[:12] if origin.place else None


def came_from(node: Node, origin: Origin) -> bool:
    place = place_of(origin)
    return place is not None and any(record.place == place for record in node.records)


def is_known_file(node: Node, origin: Origin) -> bool:
    """True also in a clone, or after a move, where only the file's name is the same."""
    return came_from(node, origin) or any(record.file == origin.name for record in node.records)


def own_records(node: Node, origin: Origin) -> list[Record]:
    """The imports of this very file. An upload has no place, so every file of its name is its own."""
    if place := place_of(origin):
        return [record for record in node.records if record.place == place]
    if origin.name in _NAMELESS:
        return []
    return [record for record in node.records if record.file and _is_same_path(record.file, origin.name)]


def content_marks(source: Source, passages: Sequence[Passage]) -> list[str]:
    """Two sources that share one may be the same. The most telling comes first."""
    place = place_of(source.origin)
    if isinstance(source, Conversation):
        return marks.of_conversation(source.key, one_line(source.title), source.subtype, place, passages)
    return marks.of_document(source.key, place, source.text, passages)


def marks_of(source: Source, passages: Sequence[Passage]) -> list[str]:
    return [*content_marks(source, passages), *_name_marks(source)]


def marked(view: View, wanted: Iterable[str]) -> list[Entity]:
    return list(dict.fromkeys(one for mark in wanted for one in view.marked(mark, _MOST_CANDIDATES)))


def candidates(
    draft: Draft, source: Source, passages: Sequence[Passage], scope: str | None
) -> Iterator[tuple[Entity, Node]]:
    """The stored sources that it may be: those that share its content or its place, then its namesakes."""
    seen = set()
    for mark in marks_of(source, passages):
        # One that this batch has changed already belongs to another of its sources.
        found = [one for one in marked(draft.view, [mark]) if one.address not in draft.edits.touched]
        nodes = [(one, draft.node(one)) for one in found if one not in seen]
        seen.update(found)
        for entity, node in sorted(nodes, key=lambda pair: _last_import(pair[1]), reverse=True):
            # What `smf access` moved to a scope must not return to the shared one with its next import.
            was_moved = scope is None and any(record.action == "access" for record in node.records)
            is_of_kind = node.meta.transcript == isinstance(source, Conversation)
            if is_of_kind and (entity.scope == scope or was_moved) and _may_change(draft, entity):
                yield entity, node


def predecessor(draft: Draft, source: Source, scope: str | None) -> Entity | None:
    """The best protected source that this file held before, whose readers a new one takes over."""
    earlier = [
        entity
        for entity, node in candidates(draft, source, (), scope)
        if entity in marked(draft.view, _name_marks(source))
        and any(
            r.by == draft.author or r.place
            for r in own_records(node, source.origin)
            if r.import_id != draft.import_id
        )
    ]
    return max(
        earlier,
        key=lambda one: (bool(readers_of(one.address.audience)), rank(one.level), bool(one.scope)),
        default=None,
    )


def is_edit(draft: Draft, source: Source, passages: Sequence[Passage], node: Node) -> bool:
    """Whether the source is a later version of the stored one, and not another that has its name or place."""
    origin = source.origin
    files = [record for record in node.records if record.file]
    if (
        node.meta.key != source.key
        or origin.name in _NAMELESS
        or any(_is_beside(draft, r, origin) for r in files)
    ):
        return False
    own = own_records(node, origin)
    if not own and all(
        marks.plain_path(r.file or "")[-1] != marks.plain_path(origin.name)[-1] for r in files
    ):
        return False
    text = "\n\n".join(passage.text for passage in passages)
    is_meeting = bool(_MEETING.search(f"{origin.name.rpartition('/')[2]} {source.title} {text[:_OPENING]}"))
    is_meeting |= isinstance(source, Conversation)
    is_another_day = bool(source.time and node.meta.time and source.time[:10] != node.meta.time[:10])
    change = compare(node, source, passages, with_dates=is_meeting or not is_another_day)
    if is_another_day:
        # A running file or a handbook has its date moved on, but next week's minutes are another meeting.
        if is_meeting:
            return not (change.dropped or change.reworded) and bool(change.added)
        return not change.dropped and 2 * len(change.reworded) <= len(change.kept)
    if change.is_more_hidden and (own or change.kept) and (change.share_of_new >= 0.5 or not change.added):
        return True
    outlives = _statements_outlive(node, change)
    if is_meeting and change.added and not outlives:
        return False
    is_alike = min(change.share_of_old, change.share_of_new) >= 0.5
    is_alike |= bool(change.kept) and not (change.dropped and change.added) and change.has_prose_in_common
    if came_from(node, origin):
        return is_alike or not change.added or (outlives and not is_meeting)
    if own and any(record.by == draft.author for record in own):
        return is_alike
    # Another person's file, or one in another place, may merely have been made from the same template.
    is_same_title = name_key(one_line(source.title)) in map(name_key, (node.meta.title, *node.meta.aliases))
    is_same_path = any(_is_same_path(record.file or "", origin.name) for record in files)
    is_mostly_kept = len(change.kept) >= len(change.reworded) + len(change.dropped)
    is_named_alike = is_same_title and (is_same_path or not is_meeting)
    return is_named_alike and is_alike and is_mostly_kept and change.has_prose_in_common


@dataclass(frozen=True)
class Change:
    """What became of a stored source's sentences, and which are new."""

    kept: list[str]
    reworded: list[str]
    dropped: list[str]
    added: list[str]
    is_more_hidden: bool
    """Whether more of it is masked or marked than before."""

    @property
    def share_of_old(self) -> float:
        return _share([*self.kept, *self.reworded], self.dropped)

    @property
    def share_of_new(self) -> float:
        return _share([*self.kept, *self.reworded], self.added)

    @property
    def has_prose_in_common(self) -> bool:
        return not all(map(sentences.is_heading, self.kept))


def compare(node: Node, source: Source, passages: Sequence[Passage], *, with_dates: bool = True) -> Change:
    """Without dates, the line that gives each version's own date is left out of the comparison."""

    def sentences_in(found: Iterable[Passage], time: str | None) -> dict[Words, str]:
        texts = (one for passage in found if not passage.superseded for one in sentences.of(passage.text))
        worded = {sentences.words(one): one for one in texts}
        if with_dates or not time:
            return worded
        return {
            words: one
            for words, one in worded.items()
            if len(words) > _LONGEST_DATE_LINE or (date_in_name(one) or "")[:10] != time[:10]
        }

    old, new = sentences_in(node.passages, node.meta.time), sentences_in(passages, source.time)
    gone, come = [words for words in old if words not in new], [words for words in new if words not in old]
    pairs = _rewordings(gone, come)
    hidden = [len(sentences.STAND_IN.findall(" ".join(each.values()))) for each in (old, new)]
    counterparts = set(pairs.values())
    return Change(
        kept=[one for words, one in old.items() if words in new],
        reworded=[old[words] for words in pairs],
        dropped=[old[words] for words in gone if words not in pairs],
        added=[new[w] for w in come if w not in counterparts and not sentences.STAND_IN.search(new[w])],
        is_more_hidden=hidden[1] > hidden[0],
    )


def _rewordings(gone: list[Words], come: list[Words]) -> dict[Words, Words]:
    """Pair each sentence that is gone with a new one that changes one word, or keeps most telling ones."""
    pool = sentences.Pool(come)
    pairs: dict[Words, Words] = {}
    taken = set()
    for words in gone:
        near = (other for other in pool.near(words) if other not in taken)
        best = max(near, key=lambda other: sentences.likeness(words, other), default=None)
        if best is None:
            continue
        telling = [[word for word in each if word not in grammar_words()] for each in (words, best)]
        is_one_word = (
            len(words) == len(best) > 1 and sum(a != b for a, b in zip(words, best, strict=True)) == 1
        )
        if is_one_word or sentences.likeness(*telling) >= _SAME_SUBJECT:
            pairs[words] = best
            taken.add(best)
    return pairs


def _statements_outlive(node: Node, change: Change) -> bool:
    """Whether most of its decisions and promises are still there. True if it has none."""
    states, dropped = node.ledger.states(node.passages), set(change.dropped)
    texts = {passage.id: passage.text for passage in node.passages}
    lost = [
        not dropped.isdisjoint(sentences.stating(texts[fact.passage], fact.text))
        for fact in node.ledger.facts.values()
        if dropped
        and fact.kind in (DECISION, COMMITMENT)
        and states[fact.id] == ACTIVE
        and fact.passage in texts
    ]
    return not lost or 2 * sum(lost) < len(lost)


def _share(same: list[str], other: list[str]) -> float:
    sizes = [sum(map(len, each)) for each in (same, other)]
    return sizes[0] / max(sum(sizes), 1)


def _name_marks(source: Source) -> list[str]:
    title = one_line(source.title) if isinstance(source, Conversation) else None
    return marks.of_name(source.origin.name, source.key or title)


def _is_same_path(one: str, other: str) -> bool:
    """A file may be named alone, or with any of the folders above it."""
    short, long = sorted(map(marks.plain_path, (one, other)), key=len)
    return long[-len(short) :] == short


def _is_beside(draft: Draft, record: Record, origin: Origin) -> bool:
    """Whether the file of an earlier import is another one, which lies beside this one and still says so."""
    if not record.file or marks.plain_path(record.file) == marks.plain_path(origin.name):
        return record.import_id == draft.import_id and record.place != place_of(origin)
    if record.import_id == draft.import_id:
        return True
    path = origin.place.removesuffix(origin.name) + record.file
    return (
        record.place != place_of(origin)
        and record.place == place_of(Origin("", path))
        and os.path.exists(path)
    )


def _last_import(node: Node) -> tuple[str, str]:
    return max((record.at for record in node.records if record.file), default=""), node.meta.time or ""


def _may_change(draft: Draft, entity: Entity) -> bool:
    """Nobody adds to, or learns of, a source that is hidden from them, unless they imported it themselves."""
    if draft.callers_view.reader.identity is None or draft.callers_view.at(entity.address):
        return True
    return {record.by for record in draft.node(entity).records if record.file} == {draft.author}
