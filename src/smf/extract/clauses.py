"""A clause as subject, verb and the rest, found from word lists and not by a parser."""

import re
from dataclasses import dataclass

from smf.extract.cues import listed, shape
from smf.extract.words import WORD, is_past, verb_of

_LONGEST_SUBJECT = 7
_BREAK = re.compile(r"[,()<>=]|--")
_CONTRACTED = {"'m": "am", "'re": "are", "'ve": "have"}
_JOINS_A_SUBJECT = frozenset({"of", "for", "and", "the", "my", "our", "at", "in", "on", "to"})


@dataclass(frozen=True, slots=True)
class Clause:
    subject: str
    verb: str
    """Its plain form; `be` for a copula."""
    form: str
    """The verb as written."""
    rest: str
    past: bool


def read_clause(lower: str) -> Clause | None:
    """Read a plain statement; None for anything else, such as an order, a fragment or talk of the future."""
    words = [(match[0], match.start(), match.end()) for match in WORD.finditer(lower, 0, 160)]
    if len(words) < 2 or "://" in lower.partition(" ")[0] or not lower[0].isalnum():
        return None
    head, mark, tail = words[0][0].partition("'")
    if head in ("i", "we"):
        if mark + tail in _CONTRACTED:
            return _predicate(lower, head, [(_CONTRACTED[mark + tail], 0, words[0][2]), *words[1:]])
        return None if mark else _predicate(lower, head, words[1:])
    if words[0][0] in listed("words.function") and head not in listed("facts.determiner"):
        return None
    for place in range(1, min(len(words) - 1, _LONGEST_SUBJECT + 1)):
        word = words[place][0]
        if _BREAK.search(lower, 0, words[place][1]):
            return None
        if words[place - 1][0] not in _JOINS_A_SUBJECT and _opens_predicate(words, place):
            return _predicate(lower, lower[: words[place - 1][2]], words[place:])
        if word in listed("words.function") and word not in _JOINS_A_SUBJECT and word != "i":
            return None
    return None


def _opens_predicate(words: list[tuple[str, int, int]], place: int) -> bool:
    word, following = words[place][0], words[place + 1][0]
    if word in listed("facts.auxiliary") or (word != "first" and shape("facts.adverb").fullmatch(word)):
        return True
    if not verb_of(word) or word.endswith("ing") or words[place - 1][0].endswith("'s"):
        return False
    # "The release notes are…": a word that could be a verb is a noun when a surer verb comes next.
    if any(later in listed("facts.auxiliary") for later, _, _ in words[place + 1 : place + 2]):
        return False
    if is_past(word):
        return True
    if (
        verb_of(following)
        and (is_past(following) or following.endswith("s"))
        and following not in listed("words.function")
    ):
        return verb_of(word) in listed("facts.lasting") and word.endswith("s") and not is_past(following)
    plural = words[place - 1][0].endswith("s") or any(earlier == "and" for earlier, _, _ in words[:place])
    return word != verb_of(word) or (plural and word in listed("facts.lasting"))


def _predicate(lower: str, subject: str, words: list[tuple[str, int, int]]) -> Clause | None:
    helper: tuple[str, int] | None = None
    past = False
    for word, _, end in words[:7]:
        if word in listed("facts.auxiliary"):
            helper = (word, end)
            past = past or word.startswith(("was", "were", "did", "had"))
        elif not shape("facts.adverb").fullmatch(word):
            verb = verb_of(word) or (word if is_past(word) and not helper else None)
            inflected = word != verb or not helper or helper[0].startswith(("do", "did"))
            if verb and inflected and not (helper and word.endswith("s")):
                passive = helper is not None and helper[0].startswith(("is", "are", "am"))
                return Clause(
                    subject, verb, word, lower[end:].strip(), past or (is_past(word) and not passive)
                )
            break
    if not helper:
        return None
    verb = verb_of(helper[0].removesuffix("n't")) or "be"
    return Clause(subject, verb, helper[0], lower[helper[1] :].strip(), past)
