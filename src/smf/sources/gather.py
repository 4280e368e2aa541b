"""Collecting turns into conversations of bounded size, without holding a whole file in memory."""

import os
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO, Generic, TypeVar

from smf.domain.sections import left_open
from smf.domain.sources import MAX_SOURCE_CHARACTERS, MAX_SOURCE_TURNS, Conversation, Turn
from smf.sources.speakers import uncoloured
from smf.sources.vocabulary import WORDS

Key = TypeVar("Key")
Item = TypeVar("Item")

_HELD_CHARACTERS = 24_000_000
_OVERHEAD = 300
_LONGEST_NAME = 200
_DELETED = re.compile(rf"[\s*_\u200e🚫]*+(?:{'|'.join(WORDS['chat']['deleted'])})[\s.。*_]*+", re.I)


class Groups(Generic[Key, Item]):
    """Items by key, in order of arrival. What does not fit in memory waits in a nameless temporary file."""

    def __init__(self) -> None:
        self._held: dict[Key, list[Item]] = {}
        self._offsets: dict[Key, list[int]] = {}
        self._size = 0
        self._spill: IO[bytes] | None = None

    def __enter__(self) -> "Groups[Key, Item]":
        return self

    def __exit__(self, *details: object) -> None:
        if self._spill:
            self._spill.close()

    def __iter__(self) -> Iterator[Key]:
        return iter(self._offsets)

    def add(self, key: Key, item: Item, size: int) -> None:
        self._offsets.setdefault(key, [])
        self._held.setdefault(key, []).append(item)
        self._size += size + _OVERHEAD
        if self._size > _HELD_CHARACTERS:
            self._spill = self._spill or tempfile.TemporaryFile()  # noqa: SIM115
            self._spill.seek(0, os.SEEK_END)
            for held_key, items in self._held.items():
                self._offsets[held_key].append(self._spill.tell())
                pickle.dump(items, self._spill)
            self._held, self._size = {}, 0

    def take(self, key: Key) -> Iterator[Item]:
        for offset in self._offsets[key]:
            assert self._spill
            self._spill.seek(offset)
            yield from pickle.load(self._spill)
        yield from self._held.pop(key, ())


def filled(blank: Conversation, turns: Iterable[Turn]) -> Iterator[Conversation]:
    """Put turns into a conversation: none if there are none, several if there are too many for one."""
    for number, part in enumerate(_parts(turns), 1):
        if number == 1:
            yield replace(blank, turns=part)
        else:
            key = blank.key and f"{blank.key} part {number}"
            yield replace(blank, turns=part, key=key, title=f"{blank.title} (part {number})")


def _with_plain_speaker(turn: Turn) -> Turn:
    """One person stays one speaker, whatever spaces and colours their name is written with."""
    speaker = " ".join(uncoloured(turn.speaker or "")[:_LONGEST_NAME].split()) or None
    return turn if speaker == turn.speaker else replace(turn, speaker=speaker)


def _parts(turns: Iterable[Turn]) -> Iterator[tuple[Turn, ...]]:
    part: list[Turn] = []
    size = 0
    for turn in turns:
        if not turn.text.strip() or (len(turn.text) < 200 and _DELETED.fullmatch(turn.text)):
            continue
        if part and (len(part) == MAX_SOURCE_TURNS or size + len(turn.text) > MAX_SOURCE_CHARACTERS):
            yield tuple(part)
            turn = replace(turn, text=left_open([held.text for held in part], private=False)[0] + turn.text)
            part, size = [], 0
        part.append(_with_plain_speaker(turn))
        size += len(turn.text)
    if part:
        yield tuple(part)
