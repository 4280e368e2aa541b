"""Telling a speaker's label, as in `Ada: text`, from any other word before a colon."""

import re
from collections import Counter
from collections.abc import Iterable

from smf.sources.vocabulary import WORDS

_NOT_SPEAKERS = frozenset(WORDS["transcript"]["not_speakers"])
_PARTICLES = frozenset(WORDS["transcript"]["particles"])
_OFFICES = frozenset(WORDS["transcript"]["offices"])
_OPENERS = frozenset(WORDS["transcript"]["openers"])
_TERMINAL_CODE = re.compile(r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\(B")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_NOT_IN_NAMES = re.compile(r'^[\W\d]+$|^[-*+•>#|] |^[./,]|^\d+[.)] |[!?;="“”`{}<>\\。，、]|[a-z]{4}\. ')
_MOST_WORDS = 5


def uncoloured(text: str) -> str:
    """Without the codes by which a terminal colours text and moves its cursor."""
    return _TERMINAL_CODE.sub("", text)


def could_be_name(label: str) -> bool:
    name = _ASIDE.sub("", label).strip()
    if re.fullmatch(r"\+\d[\d *()-]{7,}", label):
        return True
    bare = re.sub(r" [a-z]$", "", name.lower()).rstrip("0123456789 #")
    return (
        0 < len(name.split()) <= _MOST_WORDS and bare not in _NOT_SPEAKERS and not _NOT_IN_NAMES.search(name)
    )


def looks_like_name(label: str) -> bool:
    words = _ASIDE.sub("", label).split()
    return could_be_name(label) and all(not word[0].islower() or word in _PARTICLES for word in words)


def speakers_among(labels: Iterable[str]) -> set[str]:
    """A label counts if it recurs, or if it is written like the names that do."""
    counts = Counter(label for label in labels if could_be_name(label))
    counts -= Counter(label for label, count in counts.items() if count == 1 and _is_heading(label))
    recurring = {
        label for label, count in counts.items() if count > 1 and (len(label.split()) < 3 or count > 2)
    }
    shouted = bool(recurring) and all(label.isupper() and len(label) > 3 for label in recurring)
    handles = all(label.islower() for label in recurring or counts)
    return recurring | {
        label
        for label in counts
        if (looks_like_name(label) and (label.isupper() or not shouted)) or (handles and " " not in label)
    }


def _is_heading(label: str) -> bool:
    """`Great News` and `Status Update` are capitalised as `Doris Day` is."""
    first, *rest = label.lower().split()
    if not rest:
        return first in _OFFICES
    return first in _OPENERS or _NOT_SPEAKERS.issuperset([first, *rest])
