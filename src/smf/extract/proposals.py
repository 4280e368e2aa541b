"""Decisions that take an exchange: one person proposes, and the others agree."""

import re
from dataclasses import replace
from typing import Literal

from smf.domain.findings import Finding
from smf.extract.clauses import read_clause
from smf.extract.cues import cue, listed, shape
from smf.extract.decisions import decision_at
from smf.extract.lines import LONGEST_LINE
from smf.extract.replies import replies_to
from smf.extract.scene import Remark, Scene, Sentence
from smf.extract.signals import Signal
from smf.extract.voice import is_outburst
from smf.extract.words import content_words

Answer = Literal["assent", "yes", "dissent"]
_SHORT_REPLY = 3
_NOTHING = re.compile("")


def accepted_proposal(scene: Scene, place: int, sentence: Sentence) -> Finding | None:
    lower = sentence.lower
    if scene.casual:
        return None
    if (scene.minutes or scene.material.subtype == "email") and (
        carried := _carried_motion(scene, place, sentence)
    ):
        return carried
    match = cue("decisions.proposal").search(lower) if sentence.may_be("proposal") else None
    remark = scene.remarks[place]
    if (
        not match
        and not sentence.is_question
        and any(cue("decisions.calls_for_a_vote").match(one.whole) for one in remark.after(sentence)[:1])
    ):
        match = _NOTHING.match(lower)
    ordered = not match and _is_order(scene, remark, sentence)
    match = _NOTHING.match(lower) if ordered else match
    if not match or not _is_proposal(sentence, match):
        return None
    answers = _answers(scene, place)
    if any(answer == "dissent" for _, answer in answers[-1:]):
        return None
    agreeing = [reply for reply, answer in answers if answer != "dissent"]
    confidence = _confidence(scene, remark, sentence, [answer for _, answer in answers])
    if not confidence:
        return None
    start = match.end() + 1 if sentence.is_question and match[0] not in ("", "should") else match.start()
    found = decision_at(scene, place, sentence, Signal(match.start(), match.end(), confidence), start)
    deciders = [one.speaker for one in (remark, *agreeing) if one.speaker and not one.by_assistant]
    evidence = [one.passage.id for one in (remark, *agreeing[:1])]
    return replace(found, by=tuple(dict.fromkeys(deciders)), passages=tuple(dict.fromkeys(evidence)))


def _is_order(scene: Scene, remark: Remark, sentence: Sentence) -> bool:
    """A bare "drop the fee", which among colleagues is a proposal like any other."""
    first = sentence.lower.partition(" ")[0]
    chatting = remark.speaker and not (
        scene.with_assistant or scene.spoken or scene.material.subtype == "email"
    )
    if (
        not chatting
        or first not in listed("decisions.orders")
        or cue("decisions.no_order").search(sentence.lower)
    ):
        return False
    return len(content_words(sentence.lower)) > 1 and not read_clause(sentence.lower)


def _is_proposal(sentence: Sentence, match: re.Match[str]) -> bool:
    before, after = sentence.lower[: match.start()], sentence.lower[match.end() :].strip()
    if cue("decisions.not_proposed").search(before) or is_outburst(sentence.lower):
        return False
    offers_a_choice = sentence.is_question and " or " in after
    return bool(content_words(after)) and not offers_a_choice and not cue("decisions.idle").match(after)


def _confidence(scene: Scene, remark: Remark, sentence: Sentence, answers: list[Answer]) -> float:
    if "dissent" in answers or (answers and scene.spoken and "could" in sentence.runs):
        return 0.55
    if "assent" in answers:
        return 0.85
    chooses = cue("decisions.choose").search(sentence.lower)
    if "yes" in answers:
        return 0.75 if not scene.spoken or chooses else 0
    if remark.by_assistant or not sentence.lower.startswith("let") or not chooses:
        return 0
    # With no one else to ask, or after the others have had their say, "let's" is the last word.
    alone = scene.with_assistant or scene.material.deliberate
    concludes = cue("decisions.wrap_up").search(sentence.opening) or cue("decisions.assent").match(
        remark.lower
    )
    return 0.75 if alone or concludes or cue("decisions.firm").match(sentence.lower) else 0.5


def _answers(scene: Scene, place: int) -> list[tuple[Remark, Answer]]:
    """What the others say, until the talk turns to something else."""
    answers: list[tuple[Remark, Answer]] = []
    passed_over = 0
    for reply in replies_to(scene, place):
        if answer := _answer(reply):
            if answer == "yes" and passed_over:
                break
            answers.append((reply, answer))
        elif answers or passed_over or cue("decisions.new_matter").search(reply.lower, 0, LONGEST_LINE):
            break
        else:
            passed_over += 1
    return answers


def _answer(reply: Remark) -> Answer | None:
    first = reply.sentences[0]
    opening = " ".join(sentence.whole for sentence in reply.sentences[:2])
    if cue("decisions.dissent").search(first.whole):
        return "dissent"
    if first.is_question:
        return None
    if shape("decisions.thumbs_up").match(opening) or any(
        cue("decisions.assent").match(one.lower) or cue("decisions.assent").search(one.opening)
        for one in reply.sentences[:2]
    ):
        return "assent"
    if cue("decisions.yes").match(opening):
        brief = len(content_words(first.lower)) <= _SHORT_REPLY or first.lower.startswith(("i'll", "let's"))
        return "dissent" if cue("decisions.dissent").search(opening) else "yes" if brief else None
    return None


def _carried_motion(scene: Scene, place: int, sentence: Sentence) -> Finding | None:
    """Minutes record a motion, perhaps its seconder, and then the vote."""
    motion = cue("decisions.motion").search(sentence.lower)
    if not motion or cue("decisions.procedural").search(sentence.lower):
        return None
    later = (other for remark in scene.remarks[place + 1 : place + 3] for other in remark.sentences[:3])
    for other in [*scene.remarks[place].after(sentence), *later][:3]:
        if cue("decisions.vote").match(other.whole):
            mover = scene.people.all_named(sentence.text[: motion.start()].strip())
            return decision_at(scene, place, sentence, Signal(motion.start(), motion.end(), 0.9, mover))
        if cue("decisions.motion").search(other.lower):
            break
    return None
