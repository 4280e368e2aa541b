"""The level that a header asks for, found without YAML so that no slip in the header can open the text."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from smf.domain.levels import DEFAULT_LEVEL, LEVELS, rank

CLOSED = LEVELS[-1]
"""The level of a text whose own level cannot be read."""

_NAME = re.compile(
    r"""(?:^(?P<indent>[ \t>*#-]*+)|(?<=[{,]) *+)["']?"""
    r"""(?P<name>\w[\w .-]{0,30}?(?=["'*]{0,2}[ \t]{0,20}[:=：])|\w{1,30}+)"""
    r"""["'*]{0,2}[ \t]{0,20}(?P<sign>[:=：]?)""",
    re.M,
)
_VALUE = re.compile(r".*(?:\n(?:[ \t\r]*\n)*+(?:[ \t]|- ).*)*")
_LONGEST_VALUE = 300
_COMMENT = re.compile(r"(?<=\S)[ \t]++#.*")
_WORD = re.compile(r"""[^\s\[\]{}()"'`,.:;=|>*#~/_-]+""")
_PROTECTIVE = ("confidential", "restricted", "secret", "private")
_LIKE_LEVEL = re.compile(
    r"level|lvl|access|classification|clearance|confidentiality|privacy|security|sensitivity|visibility"
)
# Notes also have levels of skill, rank and logging, which say nothing about who may read them.
_OTHER_LEVEL = re.compile(
    r"\d+|[a-z]\d|null|none|beginners?|novice|basic|easy|introductory|elementary|intermediate|medium|advanced"
    r"|hard|expert|junior|mid|senior|undergraduate|graduate|trace|debug|info|notice|warn|warning|error|fatal"
)


class StatedLevel(NamedTuple):
    level: str | None = None
    doubt: str | None = None
    """Why the level had to be presumed, as a clause. It is None when the level was plainly stated."""


def level_in(header: str, *, is_readable: bool) -> StatedLevel:
    """The strictest level that any line of a header may mean."""
    found = list(_readings(header, is_readable))
    strictest = max(found, key=lambda each: (rank(each.level or CLOSED), not each.doubt), default=None)
    if strictest is None or (strictest.doubt and rank(strictest.level or CLOSED) <= rank(DEFAULT_LEVEL)):
        return StatedLevel()
    return strictest


@lru_cache(maxsize=4096)
def resembles(word: str, *meant: str) -> bool:
    """True for one of these words in any letter case, also with a slip of the hand."""
    return len(word) < 20 and bool(get_close_matches(word.lower(), meant, 1, 0.8))


def is_protective(word: str) -> bool:
    return resembles(word, *_PROTECTIVE)


def _readings(header: str, is_readable: bool) -> Iterator[StatedLevel]:
    for field in _NAME.finditer(header):
        name = field["name"].lower()
        is_like_level = _LIKE_LEVEL.search(name) or (4 <= len(name) <= 6 and _is_slip(name))
        if not is_like_level and name not in ("scope", *LEVELS[2:]):
            continue
        value = _VALUE.match(header, field.end(), field.end() + _LONGEST_VALUE)
        words = _WORD.findall(_COMMENT.sub("", value[0] if value else "").lower())
        # In a header that YAML reads, an indented name belongs to another field.
        is_own = bool(field["sign"]) and (field["indent"] == "" or not is_readable)
        if name == "level" and is_own:
            for word in words:
                if word in LEVELS:
                    yield StatedLevel(word, None if is_readable else "its header cannot be read")
                elif not _OTHER_LEVEL.fullmatch(word):
                    yield StatedLevel(CLOSED, f"the `level` in its header is none of {', '.join(LEVELS)}")
        elif name == "scope":
            if is_own and words and not is_readable:
                yield StatedLevel(CLOSED, "its header names a scope and cannot be read")
            elif is_own and (words == ["me"] or words[:1] == ["person"]):
                yield StatedLevel(CLOSED, "its header names a personal scope, which only --scope can set")
        else:
            meant = [name] if name in LEVELS and words in (["true"], ["yes"]) else []
            for word in filter(is_protective, words if is_like_level else meant):
                doubt = f"`{name}` in its header seems to state a level, which only a line `level: …` does"
                yield StatedLevel(word if word in LEVELS else CLOSED, doubt)


def _is_slip(name: str) -> bool:
    return len(set(name) - set("level")) <= 1 and resembles(name, "level")
