"""Setting apart the sections of a text that are marked with a higher level than the rest of it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from smf.domain.header import split_header
from smf.domain.levels import rank, stricter
from smf.domain.markers import Stretch, stretches
from smf.domain.stated_levels import CLOSED

_STAND_IN = r"\[redacted section (\d{1,6})\]"
_NUMBERED = r"(?m)^<!-- section (\d{1,6}) -->\r?\n"
# It has no number, because a turn must read the same in every export of its conversation.
_STAND_IN_A_TURN = "[redacted section]"

_Place = tuple[int, int]
"""Which text, and where in it."""


class Section(NamedTuple):
    number: int
    """In a conversation, the position of its turn."""
    level: str
    text: str
    doubt: str | None = None
    """Why its level or its extent had to be presumed, as a clause that can follow "because"."""


class _Marked(NamedTuple):
    start: _Place
    inner_start: _Place
    inner_end: _Place
    end: _Place
    level: str
    doubt: str | None


def split(text: str, level: str, after: int = 0) -> tuple[str, list[Section]]:
    """The text with a stand-in for each section above `level`, and those sections, numbered from `after`."""
    if not (found := _marked([text], level)):
        return text, []
    number = max([after, *map(int, re.findall(_STAND_IN, text))])
    kept, sections, done = [], [], 0
    for each in found:
        number += 1
        inner = text[each.inner_start[1] : each.inner_end[1]]
        sections.append(Section(number, each.level, inner.strip("\r\n"), each.doubt))
        kept += [text[done : each.start[1]], f"[redacted section {number}]"]
        done = each.end[1]
    return "".join([*kept, text[done:]]), sections


def split_turns(texts: Sequence[str], level: str) -> tuple[list[str], list[Section]]:
    """As `split`, for the turns of a conversation. A section that spans turns gives one for each."""
    sections = []
    kept: dict[int, list[str]] = {}
    done: dict[int, int] = {}
    for each in _marked(texts, level):
        for turn in range(each.start[0], each.end[0] + 1):
            start, inner_start, inner_end, end = (
                _within(texts, turn, place)
                for place in (each.start, each.inner_start, each.inner_end, each.end)
            )
            inner = texts[turn][inner_start:inner_end].strip()
            kept.setdefault(turn, []).append(texts[turn][done.get(turn, 0) : start])
            done[turn] = end
            if inner:
                sections.append(Section(turn, each.level, inner, each.doubt))
                kept[turn].append(_STAND_IN_A_TURN)
    return [
        "".join([*kept[turn], text[done[turn] :]]).strip() if turn in kept else text
        for turn, text in enumerate(texts)
    ], sections


def raised(level: str, texts: Sequence[str]) -> tuple[str, list[str]]:
    """For texts that are stored as one: the level that their markers call for, and each without those."""
    highest, plain = level, []
    for text in texts:
        kept, done = [], 0
        for each in _marked([text], level):
            highest = stricter(highest, each.level)
            kept += [text[done : each.start[1]], text[each.inner_start[1] : each.inner_end[1]].strip()]
            done = each.end[1]
        plain.append("".join([*kept, text[done:]]))
    return highest, plain


def render(section: Section) -> str:
    return f"<!-- section {section.number} -->\n{section.text}\n\n"


def marked(level: str, text: str) -> str:
    return f"<!-- level: {level} -->\n{text}\n<!-- /level -->"


def parse(text: str) -> dict[int, str]:
    """The sections that a protected file holds, by number."""
    parts = re.split(_NUMBERED, text)[1:]
    return {int(number): body.strip("\r\n") for number, body in zip(parts[::2], parts[1::2], strict=True)}


def restore(text: str, sections: Mapping[int, str]) -> str:
    return re.sub(_STAND_IN, lambda match: sections.get(int(match[1]), match[0]), text)


def _marked(texts: Sequence[str], above: str) -> list[_Marked]:
    """Sections that overlap become one, at the strictest of their levels."""
    merged: list[_Marked] = []
    for each in sorted(_extents(texts, stretches(texts, private=False)), key=lambda each: each.start):
        if merged and each.start < merged[-1].end:
            outer = merged.pop()
            last = max(outer, each, key=lambda section: section.end)
            level, doubt = stricter(outer.level, each.level), outer.doubt or each.doubt
            each = _Marked(outer.start, outer.inner_start, last.inner_end, last.end, level, doubt)
        merged.append(each)
    return [each for each in merged if rank(each.level) > rank(above)]


def _extents(texts: Sequence[str], found: list[Stretch]) -> Iterator[_Marked]:
    """A section that is never closed runs to the end, and one that is never opened from the one before it."""
    if not found:
        return
    last = len(texts) - 1, len(texts[-1].rstrip())
    previous = 0, len(texts[0]) - len(split_header(texts[0])[1])
    for opening, closing in found:
        inner_end = (closing.text, closing.start) if closing else last
        end = (closing.text, closing.end) if closing else last
        if opening:
            doubt = opening.doubt or (None if closing else "no `<!-- /level -->` ends it")
            start, inner_start = (opening.text, opening.start), (opening.text, opening.end)
            yield _Marked(start, inner_start, inner_end, end, opening.level, doubt)
        else:
            start = min(inner_end, max(previous, (end[0], 0)))
            yield _Marked(
                start, start, inner_end, end, CLOSED, "no marker begins what `<!-- /level -->` ends"
            )
        previous = end


def _within(texts: Sequence[str], turn: int, place: _Place) -> int:
    if place[0] == turn:
        return place[1]
    return 0 if place[0] < turn else len(texts[turn])


def section_key(key: str | None, level: str) -> str:
    return f"{key or ''}#{level}"
