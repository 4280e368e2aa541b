"""Telling what a person typed from what an agent's harness sent to the model in their name."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from smf.sources.vocabulary import WORDS

_WORDS = WORDS["harness"]
_NOTICES = tuple(_WORDS["notices"])
_TAG = re.compile(rf"<(?P<slash>/?)(?P<name>{'|'.join(_WORDS['wrappers'])})(?:\s[^<>]{{0,500}}+)?>")
_REMINDER = re.compile(r"system-reminder|ide_\w+")
_LONGEST_WITHIN_A_LINE = 20_000


def is_machinery(role: object) -> bool:
    """True for the roles under which a model gets its instructions and its tools' results."""
    return isinstance(role, str) and role.strip().lower() in _WORDS["roles"]


def typed(blocks: Iterable[str], notices: tuple[str, ...] = ()) -> list[str]:
    """What is left of a user's message. A block that opens with one of the `notices` goes whole."""
    left = (_unwrapped(block) for block in blocks)
    return [block for block in left if block.strip() and not block.lstrip().startswith(_NOTICES + notices)]


def _unwrapped(text: str) -> str:
    """A tag is the harness's if it opens a line and is closed; elsewhere the user is writing about it."""
    tags = list(_TAG.finditer(text))
    ends: dict[str, list[int]] = {}
    for tag in tags:
        if tag["slash"]:
            ends.setdefault(tag["name"], []).append(tag.end())
    kept, done = [], 0
    for tag in tags:
        start, closings = tag.start(), ends.get(tag["name"], [])
        if tag["slash"] or start < done:
            continue
        end = closings[at] if (at := bisect_left(closings, tag.end())) < len(closings) else None
        opens_line = start == done or text[start - 1] == "\n"
        # A reminder may also be cut short, or be added at the end of the user's own line.
        if _REMINDER.fullmatch(tag["name"]):
            is_near = end is not None and end - start < _LONGEST_WITHIN_A_LINE
            end = (end or len(text)) if opens_line or is_near else None
        elif not opens_line:
            end = None
        if end is not None:
            kept.append(text[done:start])
            done = end
    return "".join([*kept, text[done:]]).strip() if kept else text
