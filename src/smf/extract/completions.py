"""Reports that a piece of work is finished or called off."""

from smf.domain.findings import Finding
from smf.extract.cues import cue, listed, shape
from smf.extract.scene import Remark, Scene, Sentence
from smf.extract.voice import is_unsure
from smf.extract.wording import tidy
from smf.extract.words import content_words, verb_of

_LOOK_BACK = 6


def completion(scene: Scene, remark: Remark, sentence: Sentence) -> Finding | None:
    if (
        not (scene.is_ours or sentence.line.role == "done")
        or sentence.is_question
        or len(content_words(sentence.lower)) < 2
    ):
        return None
    status, by = _status(scene, remark, sentence)
    if not status:
        return None
    return Finding("completion", tidy(sentence.text), (remark.passage.id,), 0.8, by=by, status=status)


def bare_completion(scene: Scene, place: int, promised: list[tuple[int, Finding]]) -> Finding | None:
    """A lone "Done." is about the one thing that its speaker has just promised."""
    remark = scene.remarks[place]
    if not remark.speaker or not cue("commitments.bare_done").match(remark.sentences[0].whole):
        return None
    own = [one for at, one in promised if 0 < place - at <= _LOOK_BACK and remark.speaker in one.by]
    if len(own) != 1:
        return None
    return Finding("completion", own[0].text, (remark.passage.id,), 0.75, by=(remark.speaker,), status="done")


def _status(scene: Scene, remark: Remark, sentence: Sentence) -> tuple[str | None, tuple[str, ...]]:
    lower = sentence.lower
    speaker = (remark.speaker,) if remark.speaker else ()
    off = sentence.may_be("called_off") and cue("commitments.called_off").search(lower)
    if off and not is_unsure(lower[: off.start()]):
        return "cancelled", speaker
    by = speaker
    found = sentence.line.role == "done" or sentence.opening.startswith("done")
    if not found and (match := cue("commitments.finished").search(lower)):
        chatting = (scene.casual or scene.rambling or scene.with_assistant) and verb_of(
            match["verb"]
        ) not in listed("commitments.errands")
        found = _is_work(match["verb"]) and bool(speaker or scene.minutes) and not chatting
    found = found or (sentence.may_be("is_done") and bool(shape("commitments.is_done").search(lower)))
    if not found and (person := scene.people.known(sentence.text.partition(" ")[0])):
        match = cue("commitments.finished").match(lower.partition(" ")[2].removeprefix("has "))
        found, by = bool(match and _is_work(match["verb"])), (person,)
    claim = shape("commitments.afterthought").split(lower)[0] if found else ""
    if not found or cue("commitments.unfinished").search(claim) or "n't" in claim or is_unsure(claim):
        return None, ()
    return "done", by


def _is_work(word: str) -> bool:
    if shape("commitments.not_work").fullmatch(word):
        return False
    return word.startswith(("done", "did")) or verb_of(word) in listed("words.task_verbs")
