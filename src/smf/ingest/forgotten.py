"""Keeping what was forgotten out of a source that is imported again, even if grown, edited or renamed.

A tombstone knows only shapes: the lengths of a sentence's words, and those of the sentences beside it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from smf.domain import documents, sections, sentences, tombstones
from smf.domain.entities import Node
from smf.domain.levels import LEVELS, Reader
from smf.domain.passages import Passage
from smf.domain.sources import Conversation, Document, Source
from smf.domain.tombstones import UNNAMED, UNTITLED, Gap, Tombstone
from smf.index.view import View
from smf.ingest import identity
from smf.workspace.workspace import Workspace

# How many words a shape needs to be no coincidence: beside its neighbour, anywhere in its source, in another
# text of the same file, and in any file at all.
_BESIDE, _IN_SOURCE, _IN_FILE, _ANYWHERE = 4, 5, 6, 14
# How alike two shapes must be: beside a neighbour, with none, and between both.
_EDITED, _EDITED_ANYWHERE, _EDITED_IN_PLACE = 0.7, 0.85, 0.6
# How much of its outline a source must have: in its own file, elsewhere, if it was forgotten whole and so
# has no text to be told from its neighbours by, and under another date.
_OWN, _RENAMED, _WHOLE, _REDATED = 0.3, 0.5, 0.7, 0.8
_SHORT_OUTLINE = 2
_MOST_COMPARED = 2_000_000
_SECTION_KEY = re.compile(f"#(?:{'|'.join(LEVELS)})$")


class _Kin(Enum):
    """What a source is to a tombstone."""

    SAME = auto()
    """Its source, in which a sentence may have been edited."""
    NEAR = auto()
    """Other text in its file, or its text under another date, into which a sentence may have been copied."""
    NAMESAKE = auto()


class _Sentence(NamedTuple):
    passage: int
    place: int
    text: str
    gap: Gap
    """The one that it would leave."""


def without_forgotten(workspace: Workspace, source: Source) -> tuple[Source, int]:
    """Also returns how many of its passages lost anything."""
    workspace.store.tombstones.refresh()
    if not workspace.store.tombstones.stamp:
        return source, 0
    source, lost = _without(workspace, source)
    if isinstance(source, Document) and source.protected:
        parts = [_without(workspace, part) for part in source.protected]
        source = replace(source, protected=tuple(part for part, _ in parts if isinstance(part, Document)))
        lost += sum(count for _, count in parts)
    return source, lost


def _without(workspace: Workspace, source: Source) -> tuple[Source, int]:
    """In the order in which they were forgotten, because each tombstone describes what the last one left."""
    graves, position, lost = workspace.store.tombstones, -1, 0
    while True:
        passages = identity.passages_of(source)
        found = _sentences(passages)
        shapes = {one.gap.shape for one in found}
        name, place = source.origin.name, identity.place_of(source.origin)
        named = graves.of_source(tombstones.source_marks(source.key, [(name, place)], passages))
        # Text may since have been wrapped in a level marker, or have lost one.
        base = _SECTION_KEY.sub("", source.key or "") or None
        keys = (source.key, base, *(sections.section_key(base, level) for level in LEVELS))
        own = graves.of_source(tombstones.file_mark(key, name, place) for key in keys)
        for at in sorted(at for at in named | own | graves.of_source(shapes) if at > position):
            tombstone, position = graves.all[at], at
            if kin := _kin(tombstone, source, found, is_named=at in named, is_own=at in own):
                stored = _stored(workspace, source, passages, tombstone)
                buried, count = _bury(source, passages, found, tombstone, stored, kin)
                if buried != source:
                    source, lost = buried, lost + count
                    break
        else:
            return source, lost


def _kin(
    tombstone: Tombstone, source: Source, found: Sequence[_Sentence], *, is_named: bool, is_own: bool
) -> _Kin | None:
    """Many files share a name, so that alone is no reason to leave anything out of one."""
    is_told = isinstance(source, Conversation) and (source.key or any(turn.time for turn in source.turns))
    if is_named and (is_told or not tombstone.outline):
        return _Kin.SAME
    shapes = {one.gap.shape for one in found}
    shared = 0
    if is_own or any(len(shape) >= _BESIDE for shape in shapes.intersection(tombstone.outline)):
        shared = sum(len(shape) for shape in tombstone.outline if _is_among(shape, shapes))
    share = shared / max(sum(map(len, tombstone.outline)), 1)
    is_no_chance = is_named or shared >= min(_ANYWHERE, max(_BESIDE, sum(map(len, shapes)) / 3))
    if _is_another_day(tombstone, source):
        is_near = is_own or (share >= _REDATED and is_no_chance)
        return _Kin.NEAR if is_near else _Kin.NAMESAKE if is_named else None
    if is_own and is_named and len(tombstone.outline) <= _SHORT_OUTLINE:
        return _Kin.SAME
    if is_no_chance and share >= (_WHOLE if tombstone.slug else _OWN if is_own else _RENAMED):
        return _Kin.SAME
    return _Kin.NEAR if is_own else _Kin.NAMESAKE if is_named else None


def _is_among(shape: str, shapes: set[str]) -> bool:
    if shape in shapes or len(shape) < _IN_FILE:
        return shape in shapes
    return any(shape in other or sentences.likeness(shape, other) >= _EDITED_ANYWHERE for other in shapes)


def _is_another_day(tombstone: Tombstone, source: Source) -> bool:
    """Turns that have times of their own are compared by those."""
    is_timed = isinstance(source, Conversation) and any(turn.time for turn in source.turns)
    return not is_timed and bool(tombstone.day and source.time and tombstone.day != source.time[:10])


def _stored(
    workspace: Workspace, source: Source, passages: Sequence[Passage], tombstone: Tombstone
) -> list[Passage]:
    """What this source's stored version still says was not forgotten, whatever its shape."""

    def is_its_own(node: Node) -> bool:
        is_copy = [p.checksum for p in node.passages if not p.superseded] == [p.checksum for p in passages]
        is_buried = tombstone in workspace.store.tombstones.of_node(node)
        return is_copy or is_buried or identity.came_from(node, source.origin)

    def read(view: View) -> list[Node]:
        everything = View(view.index, Reader())
        marked = identity.marked(everything, identity.marks_of(source, passages))
        return [node for entity in marked if (node := workspace.store.read(entity.address, links=False))]

    nodes = list(filter(is_its_own, workspace.read(read) if passages else ()))
    buried = [node for node in nodes if tombstone in workspace.store.tombstones.of_node(node)]
    return [p for node in buried or nodes for p in node.passages if node.meta.transcript or not p.superseded]


def _unstored(
    passages: Sequence[Passage], found: Sequence[_Sentence], stored: Sequence[Passage]
) -> list[_Sentence]:
    """The sentences that are not accounted for by a stored passage, or by a stored sentence of another."""
    texts = Counter((passage.text, passage.turn) for passage in stored)
    changed = set()
    for at, passage in enumerate(passages):
        if texts[passage.text, passage.turn] > 0:
            texts[passage.text, passage.turn] -= 1
        else:
            changed.add(at)
    held = Counter((one, turn) for text, turn in texts.elements() for one in sentences.of(text))
    open_ones = [one for one in found if one.passage in changed]
    counts = Counter((one.text, one.gap.turn) for one in open_ones)
    return [one for one in open_ones if counts[one.text, one.gap.turn] > held[one.text, one.gap.turn]]


def _bury(
    source: Source,
    passages: list[Passage],
    found: list[_Sentence],
    tombstone: Tombstone,
    stored: Sequence[Passage],
    kin: _Kin,
) -> tuple[Source, int]:
    if kin != _Kin.SAME:
        tombstone = replace(tombstone, passages=(), gaps=tombstone.gaps if kin == _Kin.NEAR else ())
    unique = isinstance(source, Conversation) and source.key_is_unique
    # Where there are gaps, a passage's size alone counts only with an id or a time, or if it has no words.
    traces = [
        trace
        for trace in tombstone.passages
        if not tombstone.gaps
        or trace.shape.turn
        or trace.shape.time
        or not any(g.shape for g in tombstone.gaps)
    ]
    whole = tombstones.returning(
        traces, passages, dated=isinstance(source, Conversation), ids_are_unique=unique
    )
    new = _unstored(passages, found, stored)
    cuts: defaultdict[int, set[int]] = defaultdict(set)
    for one in _filling(tombstone.gaps, new, strictly=kin != _Kin.SAME):
        cuts[one.passage].add(one.place)
    left = {at: _left(passages[at].text, places) for at, places in cuts.items()} | dict.fromkeys(whole, "")
    if isinstance(source, Conversation):
        turns = enumerate(turn for turn in source.turns if turn.text.strip())
        kept = (replace(turn, text=left[at]) if at in left else turn for at, turn in turns)
        source = replace(source, turns=tuple(turn for turn in kept if turn.text)) if left else source
    elif left or kin == _Kin.SAME:
        header = documents.header_lines(source.text)
        lines = tombstones.returning(tombstone.header, header, dated=False, ids_are_unique=False)
        source = documents.with_text(source, documents.rewritten(source.text, left, lines))
    if "title" in tombstone.unnamed and (left or (kin == _Kin.SAME and not tombstone.gaps)):
        source = replace(source, title=UNTITLED)
    if "key" in tombstone.unnamed and source.key:
        source = replace(source, key=tombstones.unnamed_key(source.key))
    if "file" in tombstone.unnamed:
        source = replace(source, origin=replace(source.origin, name=UNNAMED))
    return source, len(left)


def _left(text: str, places: set[int]) -> str:
    """Headings go with the last of their sentences, as they did when it was forgotten."""
    left = sentences.without_places(text, places)
    return "" if all(map(sentences.is_heading, sentences.of(left))) else left


def _filling(gaps: Sequence[Gap], new: Sequence[_Sentence], *, strictly: bool) -> Iterator[_Sentence]:
    """For each gap the sentence that fits it best, if any does. `strictly` allows for no edits."""
    by_shape: defaultdict[str, list[_Sentence]] = defaultdict(list)
    by_time: defaultdict[str | None, list[_Sentence]] = defaultdict(list)
    for one in new:
        by_shape[one.gap.shape].append(one)
        by_time[one.gap.time].append(one)
    taken: set[_Sentence] = set()
    unfilled = []
    for gap in gaps:
        same = (one for one in by_shape[gap.shape] if one not in taken and gap.time in (None, one.gap.time))
        best = next((one for one in same if one.gap[1:] == gap[1:]), None) or _best(
            gap, by_shape[gap.shape], taken
        )
        is_beside = best and len(gap.shape) >= _BESIDE and _neighbours(gap, best.gap)
        if best and (is_beside or len(gap.shape) >= _IN_FILE or not strictly):
            taken.add(best)
        elif not strictly:
            unfilled.append(gap)
    for gap in unfilled[: _MOST_COMPARED // max(len(new), 1)]:
        # A turn that was added later has been given the day of its import, which its file does not say.
        if best := _best(gap, [*by_time[gap.time], *(by_time[None] if gap.time else ())], taken):
            taken.add(best)
    texts = {(one.text, one.gap.time) for one in taken if len(one.gap.shape) >= _IN_SOURCE}
    yield from (one for one in new if one in taken or (one.text, one.gap.time) in texts)


def _best(gap: Gap, candidates: Sequence[_Sentence], taken: set[_Sentence]) -> _Sentence | None:
    fits = ((_fit(gap, one.gap) or _fit_by_length(gap, one), one) for one in candidates if one not in taken)
    return max((pair for pair in fits if pair[0]), key=lambda pair: pair[0], default=(0.0, None))[1]


def _fit_by_length(gap: Gap, one: _Sentence) -> float:
    """In a script without spaces a whole clause is one word, so any edit changes its whole shape."""
    if len(sentences.words(one.text)) < 3 * len(one.gap.shape) or gap.time not in (None, one.gap.time):
        return 0.0
    short, long = sorted(map(sentences.length_of, (gap.shape, one.gap.shape)))
    is_in_place = (gap.before, gap.after) == (one.gap.before, one.gap.after)
    return short / long if is_in_place and short >= _EDITED * long else 0.0


def _fit(gap: Gap, other: Gap) -> float:
    """How well a sentence fits where a forgotten one stood; 0 if it is more likely another."""
    if gap.time and other.time and gap.time != other.time:
        return 0.0
    size, likeness = len(gap.shape), sentences.likeness(gap.shape, other.shape)
    if size >= _IN_SOURCE and gap.shape in other.shape:
        likeness = max(likeness, _EDITED_ANYWHERE)
    neighbours = _neighbours(gap, other)
    edges = (not gap.before and not other.before) + (not gap.after and not other.after)
    if likeness < _EDITED_IN_PLACE:
        return 0.0
    is_same_turn = bool(gap.turn and gap.turn == other.turn)
    if likeness == 1:
        fits = size >= _IN_SOURCE or neighbours + edges > 0 or is_same_turn
    elif neighbours == 2 or (is_same_turn and gap.time):
        fits = True
    elif neighbours + edges or is_same_turn:
        fits = size >= _BESIDE and likeness >= _EDITED
    else:
        fits = size >= _IN_SOURCE and likeness >= _EDITED_ANYWHERE
    return likeness + (neighbours + is_same_turn) / 4 if fits else 0.0


def _neighbours(gap: Gap, other: Gap) -> int:
    sides = ((gap.before, other.before), (gap.after, other.after))
    return sum(sentences.likeness(*pair) >= _EDITED_ANYWHERE for pair in sides if any(pair))


def _sentences(passages: Sequence[Passage]) -> list[_Sentence]:
    found = [
        (at, place, one) for at, p in enumerate(passages) for place, one in enumerate(sentences.of(p.text))
    ]
    shapes = ["", *(sentences.shape(one) for _, _, one in found), ""]
    return [
        _Sentence(
            at,
            place,
            one,
            Gap("", passages[at].turn, passages[at].time, shapes[n], shapes[n - 1], shapes[n + 1]),
        )
        for n, (at, place, one) in enumerate(found, 1)
    ]
