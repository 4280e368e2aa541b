"""Attributes of which a subject has one value at a time, such as where it is or who runs it."""

import re
from dataclasses import dataclass

from smf.extract.clauses import Clause
from smf.extract.cues import cue, grouped, listed, shape
from smf.extract.judge.values import Words, key_words, split_values
from smf.extract.words import stem

_ORIGIN = re.compile(r"^from .{1,40}? (?=to )")
_HEAD_ENDS = re.compile(r" (?:for|of|at|on) ")


@dataclass(frozen=True, slots=True)
class Slot:
    subject: Words
    attribute: str
    value: Words
    sure: bool = True
    """False where two values could both be true, so that only a word such as "now" makes it a change."""


def slot_of(clause: Clause, subject: Words, names: Words) -> Slot | None:
    rest = _ORIGIN.sub("", shape("change.still").sub("", clause.rest))
    if succession := shape("change.succeeding").match(f"{clause.verb} {rest}"):
        return Slot(_words(succession["role"]), "is", subject)
    if cue("facts.negation").match(rest) or (clause.past and clause.verb not in listed("change.arriving")):
        return None
    phrase = shape("change.value_ends").split(rest)[0].rstrip(".!")
    value = _words(phrase)
    if not value:
        return None
    if clause.verb in ("be", "change") and _is_role(clause.subject):
        return Slot(subject, "is", value)
    if turned := _turned_round(clause, subject, phrase, names):
        return turned
    single = grouped("change.single")
    attribute = single.get(f"{clause.verb}:{phrase.partition(' ')[0]}") or single.get(f"{clause.verb}:")
    named = bool(value & names)
    if phrase.endswith((" team", " department")) and phrase.startswith(("on ", "in ", "to ")):
        return Slot(subject, "team", value - {"department"}, sure=False)
    if clause.verb == "be" and len(phrase.split()) == 1 and len(clause.subject.split()) > 2:
        return Slot(subject, "is", value, sure=named)
    if attribute == "employer" and not (named and value <= names if clause.verb == "join" else named):
        return None
    if attribute == "place" and cue("change.not_a_place").search(phrase):
        return None
    if attribute == "place" and clause.verb == "be" and clause.subject in ("i", "we"):
        return None
    # Several things can be in several places.
    sure = (named and clause.form != "are") or attribute not in ("place", "store")
    return Slot(subject, attribute, value, sure) if attribute else None


def _turned_round(clause: Clause, subject: Words, phrase: str, names: Words) -> Slot | None:
    """Statements whose object is the thing that has the attribute."""
    if clause.verb == "be" and phrase.startswith(("the ", "our ", "my ")) and _is_role(phrase):
        return Slot(_words(phrase) | {"my"} if phrase.startswith("my ") else _words(phrase), "is", subject)
    in_charge = clause.verb in listed("change.keeping") or (
        clause.verb == "take" and phrase.startswith("over ")
    )
    if in_charge and not phrase.startswith(("a ", "an ", "by ", "on ", "in ", "at ")):
        return Slot(_words(phrase), "keeper", subject, sure=False)
    thing, _, place = phrase.partition(" to ")
    if clause.verb in ("move", "relocate") and thing.startswith(("the ", "our ")) and _words(place):
        return Slot(_words(thing), "place", _words(place), bool(_words(place) & names))
    if job := shape("change.new_job").match(f"{clause.verb} {phrase}"):
        return Slot(subject, "employer", _words(job["employer"]))
    return None


def _is_role(phrase: str) -> bool:
    head = _HEAD_ENDS.split(phrase)[0].rpartition(" ")[2]
    return (head == stem(head) and head in listed("change.roles")) or "favo" in phrase


def _words(phrase: str) -> Words:
    return key_words(split_values(phrase, phrase)[1])
