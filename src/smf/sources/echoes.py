"""Leaving out what an assistant only repeats from memory, so that recalling a thing never stores it again."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from smf.domain.sources import Turn
from smf.sources.fields import Object

_BLOCK = re.compile(r"<memory>\s*Quoted from memory\.((?:(?!<memory>\s*Quoted).)*?)</memory>", re.S)
# Not `remember`, whose reply follows what the assistant has just found out.
_READING_TOOL = re.compile(r"(?:mcp__)?smf(?:__|\.)(?!remember|ingest)\w+")
_READING_COMMAND = re.compile(
    r"\bsmf (?:\S+ ){0,4}?(?:recall|context|show|ask|decisions|commitments|history)\b"
)
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|[.!?]+(?=[^\s.!?]))+[.!?。！？]*")
_WORD = re.compile(
    r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"
)
_FRAMING = frozenset(
    re.sub("#.*", "", Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")).split()
)
_STEM_LETTERS = 6
_MOST_LINES_COMPARED = 1_000
_DEEPEST = 12
_LEFT_OUT = "[…]"


class Echoes:
    """Follows one transcript, record by record, noting what smf showed the assistant in it."""

    def __init__(self) -> None:
        self._calls: set[str] = set()
        self._shown = 0
        self._lines_with: dict[str, set[int]] = {}

    def notice(self, record: Object) -> None:
        for part in _objects(record):
            call = next((part[key] for key in ("tool_use_id", "call_id", "id") if key in part), None)
            if "name" in part:
                if isinstance(call, str) and _asks_memory(part):
                    self._calls.add(call)
            elif isinstance(call, str) and call in self._calls:
                for text in _texts([part.get("content"), part.get("output")]):
                    self._add(text)
            for value in part.values():
                for text in value if isinstance(value, list) else [value]:
                    for block in _BLOCK.findall(text) if isinstance(text, str) else ():
                        self._add(block)

    def without(self, turn: Turn | None) -> Turn | None:
        """A block of smf's goes from anyone's turn, and an assistant's sentence if it adds no word."""
        if turn is None or not self._shown:
            return turn
        text = _BLOCK.sub("", turn.text).strip() if _BLOCK.search(turn.text) else turn.text
        if turn.speaker == "assistant":
            text = _SENTENCE.sub(self._replacement, text)
        if text == turn.text:
            return turn
        return replace(turn, text=text) if (_telling_words(text) if _LEFT_OUT in text else text) else None

    def _replacement(self, sentence: re.Match[str]) -> str:
        places = [self._lines_with.get(word, set()) for word in _telling_words(sentence[0])]
        places.sort(key=len)
        if len(places) < 2 or not set(islice(places[0], _MOST_LINES_COMPARED)).intersection(*places[1:]):
            return sentence[0]
        return sentence[0].removesuffix(sentence[0].lstrip()) + _LEFT_OUT

    def _add(self, text: str) -> None:
        for line in text.splitlines():
            self._shown += 1
            for word in _telling_words(line):
                self._lines_with.setdefault(word, set()).add(self._shown)


def _asks_memory(call: Object) -> bool:
    name = f"{str(call.get('namespace', '')).rstrip('_')}__{call['name']}".removeprefix("__")
    given = call.get("input", call.get("arguments"))
    command = given.get("command") if isinstance(given, dict) else given
    return bool(_READING_TOOL.fullmatch(name) or _READING_COMMAND.search(str(command)))


def _telling_words(text: str) -> set[str]:
    words = (word for word in _WORD.findall(text.casefold()) if word not in _FRAMING)
    return {word.removesuffix("s")[:_STEM_LETTERS] if word.isalpha() else word for word in words}


def _objects(value: object, depth: int = 0) -> Iterator[Object]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list) and depth < _DEEPEST:
        for inner in value.values() if isinstance(value, dict) else value:
            if isinstance(inner, dict | list):
                yield from _objects(inner, depth + 1)


def _texts(value: object, depth: int = 0) -> Iterator[str]:
    """The strings of a tool's result. In JSON, an object is one line: a text with its speaker and date."""
    if depth > _DEEPEST:
        return
    if isinstance(value, str):
        try:
            yield from _texts(json.loads(value), depth + 1) if value.startswith(("{", "[")) else [value]
        except (ValueError, RecursionError):
            yield value
    elif isinstance(value, dict) and "ref" in value:
        yield " ".join(" ".join(each.split()) for each in value.values() if isinstance(each, str))
        yield from _texts([each for each in value.values() if not isinstance(each, str)], depth + 1)
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner, depth + 1)
