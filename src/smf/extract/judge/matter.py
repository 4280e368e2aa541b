"""Whether two statements concern the same thing: apart from what changed, no word may tell them apart."""

import re
import tomllib
from functools import cache
from itertools import pairwise
from pathlib import Path

from smf.extract.judge.values import Words, key_words
from smf.extract.wording import headline
from smf.extract.words import WORD, content_words, stem

SURE, UNSURE = 0.85, 0.55
_LISTS = tomllib.loads(Path(__file__).with_name("matter.toml").read_text("utf-8"))
# A sign, a symbol or a picture can matter as much as a word. Punctuation and emphasis do not.
_TOKEN = re.compile(rf"(?:(?<!\w)[-–])?\d+(?:[.,:]\d+)*|{WORD.pattern}|[^\w\s.,;:!\"'*`()\[\]–—-]")


@cache
def among(name: str) -> Words:
    return frozenset(_LISTS[name].split())


@cache
def saying(name: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{_LISTS[name]})\b")


@cache
def moving(before: str = "to|from|until") -> re.Pattern[str]:
    """A verb of change, unless an article makes a noun or adjective of it, that is followed by `before`."""
    return re.compile(rf"(?<!the )(?<!\ba )(?<!\ban )\b(?:{_LISTS['moving']})\b(?=.*\b(?:{before})\b)")


def phrases(lower: str) -> tuple[tuple[str, ...], ...]:
    """The words that say what a statement is about, in order, cut at each preposition."""
    found: list[list[str]] = [[]]
    words = WORD.findall(saying("announcing").sub(" ", saying("deciding").sub(" ", lower)))
    for before, word in pairwise(["", *words]):
        if word in among("joints") or word == "next":
            found.append([])
        if word in among("joints") or word in among("incidental"):
            continue
        is_adjective = before == "the" and word.endswith("ed")
        if is_adjective or {word, word.rstrip("'s")} & among("telling") or not content_words(word):
            found[-1].append(word.removesuffix("'s"))
        else:
            found[-1] += key_words(word)
    return tuple(tuple(phrase) for phrase in found if phrase)


def wording(lower: str) -> Words:
    """Every word, however small, but for the way in which a decision is introduced."""
    return frozenset(map(stem, _TOKEN.findall(headline(lower)))) - among("incidental")


def said(lower: str) -> list[str]:
    """What it says, word for word. Two statements are one only if this is the same for both."""
    text = headline(lower)
    for pattern, reading in _LISTS["alike"].items():
        text = re.sub(pattern, reading, text)
    return _TOKEN.findall(text)


def marks_in(lower: str) -> Words:
    return frozenset(word for phrase in phrases(lower) for word in phrase)


def plain_names(text: str, kept: str) -> Words:
    """Names that are spelt like words which say nothing, as in "the IT budget" or "the Select plan"."""
    capitalised = {word.lower() for word in WORD.findall(text.rpartition(": ")[2])[1:] if word[0].isupper()}
    found = capitalised.intersection(WORD.findall(kept))
    return frozenset(word for word in found if len(word.partition("'")[0]) > 1 and not marks_in(word))


def sureness(only_new: Words, only_old: Words) -> float:
    """From the words that the change does not explain. "The budget" may or may not be "the travel budget"."""
    if only_new and only_old:
        return 0.0
    return UNSURE if only_new or only_old else SURE
