"""A statement's key words, and apart from them its amounts, days and times, which are what changes."""

import re
from collections import defaultdict
from itertools import takewhile

from smf.extract.cues import cue, grouped, listed, shape
from smf.extract.words import WORD, content_words, stem, stem_groups, verb_of

Words = frozenset[str]
Values = dict[str, Words]
_NOISE = re.compile(r",(?!\d\d?\b)| |(?<=\d)(?:st|nd|rd|th)\b|[:.]00(?!\d)|\bof\b")
_PERIOD = re.compile(r" (?:a|per) (\w+)$")
_CURRENCIES = {"$": r"\$|dollar|usd", "€": "€|eur", "£": "£|pound|gbp", "¥": "¥", "₹": "₹", "chf": ""}
_HOURS = 12
_DATED = re.compile(r"\. \w|/\d")
"""What follows the day in "24. Dezember" and "24/12"."""
_YEAR = re.compile(r"(?:19|20)\d\d")


def key_words(lower: str) -> Words:
    same, framing = stem_groups("change.same"), listed("change.framing")
    found = (stem(word) for word in content_words(lower))
    return frozenset(same.get(word, word) for word in found if word not in framing)


def split_values(text: str, lower: str) -> tuple[Values, str]:
    """Return the values by what they measure, and the text without them."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    rest = []
    lower = shape("change.lettered").sub(lambda match: match[0].replace(" ", "."), lower)
    reached = 0
    for match in cue("change.value").finditer(lower):
        kind, end = match.lastgroup or "", match.end()
        if kind == "clock" and match[0].isdigit() and int(match[0]) > _HOURS:
            kind = "number"
        rest.append(lower[reached : match.start()])
        reached = end
        may_label = kind == "date" or (kind == "weekday" and lower.endswith("the ", 0, match.start()))
        if (kind == "number" and _names_a_thing(text, lower, match)) or (may_label and _labels(lower, match)):
            rest.append(f" no{_spelling(kind, match[0]).replace(' ', '')} ")
            continue
        value = _spelling(kind, match[0])
        if lower.endswith((" -", "−", " –", " minus "), 0, match.start()):
            value = f"-{value}"
        if kind == "money":
            kind = f"money {next(sign for sign, names in _CURRENCIES.items() if re.search(names, match[0]))}"
            if period := _PERIOD.search(match[0]):
                values["duration"].add(f"1 {period[1]}")
        if kind == "number":
            unit = _unit(lower[end:])
            kind = f"number {stem(unit)}".strip()
            if stem(unit) in listed("change.durations"):
                kind, value, reached = "duration", f"{value} {stem(unit)}", lower.index(unit, end) + len(unit)
        values[kind].add(value)
    return {kind: frozenset(found) for kind, found in values.items()}, " ".join([*rest, lower[reached:]])


def _unit(following: str) -> str:
    """What a number counts: the first plural among the words after it, or else the first word."""
    words = list(takewhile(content_words, re.split(r"[,.;]", following)[0].lstrip("-").split()[:3]))
    return next((word for word in words if word.endswith("s")), words[0] if words else "")


def _names_a_thing(text: str, lower: str, number: re.Match[str]) -> bool:
    """Whether a number says which thing is meant, as in `lane 4`, `the 5k race`, `INV-2207` or `#12`."""
    before = lower[: number.start()]
    if before.endswith(("#", "/")) or (before.endswith("-") and before[-2:-1].isalpha()):
        return True
    words = list(WORD.finditer(before, max(0, len(before) - 30)))
    if not words or words[-1].end() != len(before) - 1 or not number[0][0].isdigit() or before[-1] != " ":
        return False
    last = words[-1][0]
    if (
        last == "the"
        or _DATED.match(lower, number.end())
        or (last in ("for", "in") and _YEAR.fullmatch(number[0]))
    ):
        return True
    is_noun = bool(content_words(last)) and not verb_of(last) and last not in listed("change.framing")
    proper = text[words[-1].start()].isupper() and words[-1].start() > 0 and bool(content_words(last))
    counts = _unit(lower[number.end() :]).endswith("s") and words[-1].start() > 0
    is_plain = number[0].replace(".", "").isdigit()
    return is_plain and (last in listed("change.numbered") or ((is_noun or proper) and not counts))


def _labels(lower: str, date: re.Match[str]) -> bool:
    """Whether a period says which thing is meant, as in "Q1 revenue" or "the March issue"."""
    if lower.endswith(" for ", 0, date.start()) and lower.startswith((" is ", " was "), date.end()):
        return True
    following = WORD.match(lower, date.end() + 1)
    return bool(
        following and lower[date.end()] == " " and content_words(following[0]) and following[0].isalpha()
    )


def _spelling(kind: str, written: str) -> str:
    if kind == "weekday":
        return written[:3]
    if kind == "date":
        return " ".join(
            sorted(part[:3] if part.isalpha() else part for part in _NOISE.sub(" ", written).split())
        )
    if kind == "money":
        written = re.sub(r"[$€£¥₹]| ?(?:dollars|euros?|pounds|usd|eur|gbp|chf)", "", _PERIOD.sub("", written))
    if kind == "address":
        return written
    bare = _NOISE.sub("", grouped("words.numbers").get(written, written)).rstrip(".")
    return bare.replace(".", "").removesuffix("am") if kind == "clock" else re.sub(r"(?<=\d)k\b", "000", bare)
