"""Commitments that take an exchange: one person asks, and another takes it on."""

import re

from smf.domain.findings import Finding
from smf.extract.cues import cue, listed, shape
from smf.extract.dates import deadline
from smf.extract.lines import LONGEST_LINE
from smf.extract.people import NAME
from smf.extract.promises import is_task
from smf.extract.replies import replies_to
from smf.extract.scene import Remark, Scene, Sentence
from smf.extract.voice import is_unsure
from smf.extract.wording import tidy
from smf.extract.words import content_words, stems, verb_of

_CALLED_FIRST = re.compile(rf"({NAME})(?:[,:]| [-–—])? $")
_CALLED_LAST = re.compile(rf", ({NAME})[?.!]*$")


def accepted_request(scene: Scene, place: int, sentence: Sentence) -> Finding | None:
    """The promise is the reply, so it is the main evidence; the request says what was promised."""
    if scene.with_assistant or scene.casual or scene.material.deliberate or not sentence.may_be("request"):
        return None
    asked = cue("commitments.request").search(sentence.lower)
    if not asked or is_unsure(sentence.lower[: asked.start()]):
        return None
    action = sentence.lower[asked.end() :]
    if not is_task(action) or len(content_words(action)) < 2 or cue("commitments.small_favour").match(action):
        return None
    remark = scene.remarks[place]
    addressee, end = _addressee(scene, sentence, asked.start())
    text = tidy(sentence.text[asked.end() : end])
    due = deadline(action, remark.time)
    to_anyone = "you" not in asked[0] and not asked[0].startswith(("p", "kindly")) and not addressee
    for distance, reply in enumerate(replies_to(scene, place)):
        if addressee and reply.speaker != addressee:
            continue
        answer = _taking_on(reply, action, plain_yes=not to_anyone and (distance == 0 or bool(addressee)))
        if answer and reply.speaker:
            evidence = tuple(dict.fromkeys((reply.passage.id, remark.passage.id)))
            due = deadline(answer.lower, reply.time) or due
            sure = verb_of(action.partition(" ")[0]) in listed("words.task_verbs") or due
            return Finding(
                "commitment", text, evidence, 0.85 if sure else 0.6, (reply.speaker,), remark.speaker, due
            )
        if addressee and cue("commitments.refused").search(reply.lower, 0, LONGEST_LINE):
            return None
        if addressee or distance:
            break
    if addressee and addressee != remark.speaker:
        return Finding("commitment", text, (remark.passage.id,), 0.55, (addressee,), remark.speaker, due)
    return None


def _addressee(scene: Scene, sentence: Sentence, asked_at: int) -> tuple[str | None, int]:
    """Who is asked by name, and where the task ends."""
    if (last := _CALLED_LAST.search(sentence.text)) and (person := scene.people.known(last[1])):
        return person, last.start()
    first = _CALLED_FIRST.match(sentence.text[:asked_at])
    return scene.people.named(first[1]) if first else None, len(sentence.text)


def _taking_on(reply: Remark, action: str, plain_yes: bool) -> Sentence | None:
    """The sentence in which a reply accepts the task."""
    opening = reply.sentences[:3]
    for sentence in opening:
        promise = shape("commitments.promise").search(sentence.lower)
        if promise and not sentence.is_question and not is_unsure(sentence.lower[: promise.start()]):
            offered = sentence.lower[promise.end() :]
            same = cue("commitments.pointing").match(offered) or _only_repeats(offered, action)
            if same and not cue("commitments.wavering").search(offered):
                return sentence
    first = opening[0]
    if first.is_question or any(cue("commitments.refused").search(one.whole) for one in opening[:2]):
        return None
    if any(cue("commitments.bare_done").match(one.whole) for one in opening):
        return None
    agrees = cue("commitments.accepted" if plain_yes else "commitments.volunteered").match(first.whole)
    dated = [
        one for one in opening[:2] if _only_repeats(one.lower, action) and deadline(one.lower, reply.time)
    ]
    brief = len(content_words(first.lower)) <= 3
    return (dated or opening)[0] if agrees and brief else None


def _only_repeats(offered: str, action: str) -> bool:
    """Whether an offer names nothing but the task asked for, and perhaps a date."""
    new = stems(offered) - stems(action) - listed("words.calendar") - listed("commitments.when_words")
    return not new or (len(new) == 1 and bool(cue("commitments.it").search(offered)))
