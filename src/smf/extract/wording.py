"""Turning a stretch of a sentence into a finding's text and topics."""

import re
from collections.abc import Iterator

from smf.extract.cues import cue, listed, shape
from smf.extract.lines import plain
from smf.extract.people import People
from smf.extract.words import capitalised, content_words, is_common, is_past, lowered, verb_of

LONGEST_TEXT = 300
_MOST_TOPICS = 5
_ITEM_NUMBER = re.compile(r"^[\d.)]+ ")
_FILLER = re.compile(r"\b(?:u[hm]+|erm?|mm+(?:-hmm)?)\b[,.]? ?", re.I)
_STUTTER = re.compile(r"\b(\w+(?:'\w+)?(?: \w+)?)(?:,? \1\b)+", re.I)
_TRAILING = re.compile(r"(?:,? (?:please|pls|thanks|and|but|so)|, (?:then|ok|okay|right))$", re.I)
_COMPOUND = re.compile(r"\b(?:[Tt]he|[Oo]ur) ([a-z]{3,}) ([a-z]{3,})(?![\w'’-])(?= ([a-z]+)|)")
_PROPER = re.compile(
    r"(?<![\w'’@/.-])(?:[A-Z]|[a-z]+[A-Z])[\w+#&]*(?:[.-]\w+)*"
    r"(?: (?:[A-Z][\w+#&]*|\d{1,3}\b(?![:.,%/-]\d| ?[ap]m)))*"
)


def tidy(text: str) -> str:
    """Trim a stretch of text so that it stands alone."""
    if _FILLER.search(text):
        text = _STUTTER.sub(r"\1", _FILLER.sub("", text))
    text = text.strip(" ,;:-–—").rstrip(".!?… ,")
    text = _TRAILING.sub("", text)
    if text.count(")") != text.count("("):
        text = text.rstrip("() ")
    if len(text) > LONGEST_TEXT:
        text = text[:LONGEST_TEXT].rsplit(" ", 1)[0] + "…"
    return capitalised(text)


def headline(text: str) -> str:
    """What was decided or promised, without the "we've decided to" or "I'll" that leads up to it."""
    lead = shape("decisions.lead_up").match(lowered(text))
    return text[lead.end() :] if lead and content_words(lowered(text[lead.end() :])) else text


def under_heading(text: str, heading: str) -> str:
    """Add the heading to an item such as "Ada to read it", which says too little without it."""
    topic = _ITEM_NUMBER.sub("", plain(heading))
    vague = len(content_words(lowered(text))) <= 3 and not topics_in(text[1:], People())
    points = cue("commitments.it").search(lowered(text)) or len(content_words(lowered(text))) <= 2
    return f"{tidy(text)} ({topic})" if topic and vague and points else text


def topics_in(text: str, people: People) -> tuple[str, ...]:
    """The proper names in a text that are not those of its people."""
    found = []
    for match in _PROPER.finditer(text):
        words = match[0].split()
        while words and _is_no_name(
            words[0], opens=match.start() == 0 and len(words) == match[0].count(" ") + 1
        ):
            del words[0]
        while words and lowered(words[-1]) in listed("words.calendar") | {"i"}:
            del words[-1]
        name = " ".join(words)
        if len(name) > 1 and not name[0].isdigit() and not people.known(name):
            found.append(name)
    return tuple(dict.fromkeys([*found, *_compounds(text)]))[:_MOST_TOPICS]


def _compounds(text: str) -> Iterator[str]:
    """Things called by two nouns, such as "the booking database"."""
    for first, second, following in _COMPOUND.findall(text):
        plain_words = listed("words.function") | listed("words.calendar") | listed("words.modifiers")
        ends = (
            not following
            or following in listed("words.function")
            or verb_of(following) not in (None, following)
        )
        nouns = not (is_past(first) or is_past(second) or second.endswith(("ing", "ly")))
        if ends and nouns and plain_words.isdisjoint((first, second)) and verb_of(second) in (None, second):
            yield f"{first} {second}"


def _is_no_name(word: str, opens: bool) -> bool:
    lower = lowered(word)
    if opens and word[1:].islower():
        return is_common(lower) or lower.endswith(("ing", "ed", "ly"))
    return lower in listed("words.function") or lower in listed("words.calendar") or lower in ("am", "pm")
