"""The English word lists and patterns in `english/`, compiled when first used.

A pattern is a string with one or more alternatives on each line; `{name}` stands for another pattern.
Patterns are matched against lower-case text, and only at the edges of words.
"""

import re
import tomllib
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("english")
_LETTERS = re.compile("[a-z]+")
_REFERENCE = re.compile(r"\{([a-z_]+(?:\.[a-z_]+)?)\}")


@cache
def cue(name: str) -> re.Pattern[str]:
    """The pattern `file.key`, matching whole words."""
    return re.compile(rf"(?<![\w'])(?:{_expand(name)})(?!(?<=\S)\w)")


@cache
def shape(name: str) -> re.Pattern[str]:
    """The pattern `file.key`, matching anywhere."""
    return re.compile(_expand(name))


@cache
def listed(name: str) -> frozenset[str]:
    """The word list `file.key`."""
    return frozenset(_entry(name).split())


@cache
def grouped(name: str) -> dict[str, str]:
    """From each word of `file.key` to the first word on its line."""
    rows = (line.split() for line in _entry(name).splitlines())
    return {word: row[0] for row in rows for word in row}


def letter_runs(lower: str) -> frozenset[str]:
    return frozenset(_LETTERS.findall(lower))


def triggers(name: str, runs: frozenset[str]) -> bool:
    """Whether text with these runs of letters is worth searching for a pattern."""
    return not runs.isdisjoint(listed(f"triggers.{name}"))


@cache
def _file(stem: str) -> dict[str, str]:
    return tomllib.loads((_FOLDER / f"{stem}.toml").read_text("utf-8"))


def _entry(name: str) -> str:
    stem, key = name.split(".")
    return _file(stem)[key]


def _expand(name: str) -> str:
    def referred(match: re.Match[str]) -> str:
        target = match[1] if "." in match[1] else f"{name.partition('.')[0]}.{match[1]}"
        return f"(?:{_expand(target)})"

    return _REFERENCE.sub(referred, "|".join(filter(None, _entry(name).splitlines())))
