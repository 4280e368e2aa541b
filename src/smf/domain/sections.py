"""Sections of a document that are marked with a higher level than the rest of it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from smf.domain.levels import LEVELS, rank, stricter

_MARKER = (
    r"(?ms)^ {0,3}(?P<fence>```|~~~).*?^ {0,3}(?P=fence)|`[^`\n]+`"
    r"|(?i:<!--\s*(?:level:\s*(?P<level>[^\s>]*?)|(?P<end>/level))\s*-->)"
)
_STAND_IN = r"\[redacted section (\d{1,6})\]"
_NUMBERED = r"(?m)^<!-- section (\d{1,6}) -->\r?\n"


class Section(NamedTuple):
    number: int
    level: str
    text: str


def split(text: str, level: str, after: int = 0) -> tuple[str, list[Section]]:
    """The text with a stand-in for each section above `level`, and those sections, numbered from `after`."""
    if "<!--" not in text:
        return text, []
    number = max([after, *map(int, re.findall(_STAND_IN, text))])
    kept, sections, done = [], [], 0
    for start, end, higher, inner in _marked(text):
        if rank(higher) > rank(level):
            number += 1
            sections.append(Section(number, higher, inner.strip("\r\n")))
            kept += [text[done:start], f"[redacted section {number}]"]
            done = end
    return "".join([*kept, text[done:]]), sections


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


def _marked(text: str) -> Iterator[tuple[int, int, str, str]]:
    """When in doubt, more is protected: a mistyped level is the highest, and an open section never ends."""
    depth, start, opened, level = 0, 0, 0, LEVELS[0]
    for marker in re.finditer(_MARKER, text):
        if marker["level"] is not None:
            if not depth:
                start, opened, level = marker.start(), marker.end(), LEVELS[0]
            word = marker["level"].lower()
            depth, level = depth + 1, stricter(level, word if word in LEVELS else LEVELS[-1])
        elif marker["end"] and depth:
            depth -= 1
            if not depth:
                yield start, marker.end(), level, text[opened : marker.start()]
    if depth:
        yield start, len(text.rstrip()), level, text[opened:]


def section_key(key: str | None, level: str) -> str:
    return f"{key or ''}#{level}"
