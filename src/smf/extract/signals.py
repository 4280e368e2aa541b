"""The wordings that mark a sentence as a decision."""

import re
from dataclasses import dataclass

from smf.extract.cues import cue, listed, shape
from smf.extract.dates import deadline, resolve_date
from smf.extract.people import NAMES
from smf.extract.scene import Remark, Scene, Sentence
from smf.extract.words import is_past, verb_of

_NAMES_AT_END = re.compile(rf"(?:^|, |\b(?:and|so|but) )({NAMES})$")
_SO_BE_IT = re.compile(r"(\S+(?: \S+){0,3}) it is(?:,? then)?[.!]*")
_BY_NAMES = re.compile(rf"\bby ({NAMES})")
_BRIEF = 140


@dataclass(frozen=True, slots=True)
class Signal:
    """The words that mark a sentence as a decision."""

    start: int
    end: int
    confidence: float
    by: tuple[str, ...] | None = None
    """Who decided, when it is not the speaker."""
    subtype: str | None = None


def find_signal(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    for rule in (_standing_rule, _sealed, _reported, _announced, _ruled, _as_agreed):
        if signal := rule(scene, remark, sentence):
            return signal
    return None


def _as_agreed(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    if not sentence.opening.startswith("as agreed") or cue("decisions.own_plan").search(sentence.lower):
        return None
    return Signal(0, 0, 0.75) if cue("decisions.directive").search(sentence.lower) else None


def _sealed(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    """A statement of any form, with words beside it that close the matter."""
    if sentence.may_be("sealing") and (match := shape("decisions.sealing").match(sentence.lower)):
        return Signal(0, match.end(), 0.8)
    if " it is" in sentence.lower and (choice := _SO_BE_IT.fullmatch(sentence.lower)):
        chosen = choice[1].split()[-1]
        return None if chosen in listed("words.function") or verb_of(chosen) else Signal(0, 0, 0.75)
    following = remark.after(sentence)[:1]
    if not following or len(following[0].lower) > _BRIEF // 2:
        return None
    if (
        scene.minutes
        and cue("decisions.affirmed").match(following[0].lower)
        and not cue("decisions.motion").search(sentence.lower)
    ):
        return Signal(0, 0, 0.85, ())
    return Signal(0, 0, 0.8) if cue("decisions.sealed").match(following[0].lower) else None


def _standing_rule(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    lower = sentence.lower
    if sentence.may_be("standing") and (match := cue("decisions.standing").search(lower)):
        return Signal(match.start(), match.end(), 0.85, subtype="rule")
    if sentence.may_be("standing") and _takes_effect(scene, remark, lower):
        return Signal(0, 0, 0.75)
    instructs = scene.with_assistant or scene.material.deliberate
    if instructs and (match := shape("decisions.command").match(lower)):
        verb = lower[match.end() :].partition(" ")[0]
        return Signal(0, 0, 0.8, subtype="rule") if verb_of(verb) == verb else None
    if scene.with_assistant and cue("decisions.instruction").match(lower):
        return Signal(0, 0, 0.75)
    return None


def _takes_effect(scene: Scene, remark: Remark, lower: str) -> bool:
    """An announcement that opens with the day, still ahead, from which it holds."""
    if (
        not scene.is_ours
        or not cue("decisions.dated_change").match(lower)
        or cue("decisions.own_plan").search(lower)
    ):
        return False
    day = resolve_date(lower, remark.time, True)
    return (
        not (day and remark.time) or day > remark.time[:10] or bool(cue("decisions.directive").search(lower))
    )


def _reported(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    """A decision told as taken: "we agreed to", "Ada chose", "the budget was approved"."""
    lower, text = sentence.lower, sentence.text
    if not sentence.may_be("reported"):
        return None
    ours = scene.is_ours
    if match := cue("decisions.reported").search(lower):
        own = match[0].startswith(("we", "i", "our", "my")) or " and i" in match[0]
        return Signal(
            match.start(), match.end(), 0.9 if ours or own else 0, None if own or not scene.minutes else ()
        )
    if match := shape("decisions.by_name").search(lower):
        names = _NAMES_AT_END.search(text[: match.start()])
        by = scene.people.all_named(names[1]) if names else ()
        promises = match[0].endswith("agreed to") and len(by) <= 1
        if not promises and shape("decisions.named_party").search(lower, 0, match.start()):
            return (
                Signal(0, match.end(), 0.8, ())
                if scene.minutes or scene.material.subtype == "email"
                else None
            )
        if by and ours and not promises and "committed" not in match[0]:
            known = scene.minutes or all(map(scene.people.known, by))
            return Signal(names.start(1) if names else 0, match.end(), 0.85 if known else 0.7, by)
    if ours and (match := cue("decisions.passive").search(lower)):
        names = _BY_NAMES.search(text, match.start())
        by = scene.people.all_named(names[1]) if names else ()
        present = cue("decisions.habitual").fullmatch(match[0])
        return Signal(
            match.start(), match.end(), 0.5 if present else 0.75, by or (() if scene.minutes else None)
        )
    return None


def _is_act(word: str) -> bool:
    verb = verb_of(word)
    return verb is not None and verb not in listed("facts.passing") | listed("decisions.undergoing")


def _announced(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    """A course of action told as settled: "we're moving to", "we'll use"."""
    lower, ours = sentence.lower, scene.is_ours
    if not sentence.may_be("announced"):
        return None
    if match := cue("decisions.announced").search(lower) or cue("decisions.revised").search(lower):
        # In a letter, "we will ship it on Monday" is a promise to its reader.
        promise = scene.material.subtype == "email" and cue("decisions.shipping").match(lower, match.start())
        if not (promise and deadline(lower, remark.time)):
            return Signal(match.start(), match.end(), 0.8 if ours else 0.5 if remark.time else 0)
    elif (match := shape("decisions.intended").search(lower)) and ours and not scene.spoken:
        verb = lower[match.end() :].partition(" ")[0]
        weighed = cue("decisions.contrast").search(lower, match.start()) or shape("decisions.because").search(
            lower, match.end()
        )
        acts = _is_act(verb) and not is_past(verb)
        if acts and len(lower) <= _BRIEF and (weighed or _is_plan(scene, sentence, match)):
            return Signal(match.start(), match.end(), 0.75)
    return None


def _is_plan(scene: Scene, sentence: Sentence, intent: re.Match[str]) -> bool:
    """A "we will" that minutes record, or that comes with grounds, and is no errand."""
    verb = sentence.lower[intent.end() :].partition(" ")[0]
    if (
        verb_of(verb) != verb
        or verb in listed("commitments.human_verbs")
        or cue("decisions.idle").match(sentence.lower, intent.end())
    ):
        return False
    aside = shape("decisions.aside").search(sentence.lower, intent.end())
    return scene.minutes or bool(aside and cue("decisions.grounds").search(sentence.lower, aside.end()))


def _ruled(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    """An outcome with no decider named, or one person's own choice."""
    lower = sentence.lower
    match = scene.is_ours and sentence.may_be("ruled") and cue("decisions.ruled").search(lower)
    if match and not cue("decisions.mishap").search(lower):
        return Signal(match.start(), match.end(), 0.75)
    if (
        remark.speaker
        and sentence.may_be("personal")
        and (match := cue("decisions.personal").search(sentence.lower))
    ):
        return Signal(match.start(), match.end(), 0.7)
    return None
