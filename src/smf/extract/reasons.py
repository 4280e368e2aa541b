"""Finding why something was decided, in its own sentence or those around it."""

from dataclasses import dataclass

from smf.extract.cues import cue, shape
from smf.extract.scene import Remark, Scene, Sentence
from smf.extract.wording import tidy
from smf.extract.words import content_words, stems

_LOOK_AHEAD = 3


@dataclass(frozen=True, slots=True)
class Reasoned:
    text: str
    why: str | None = None
    why_passage: str | None = None


def with_reason(
    scene: Scene, place: int, sentence: Sentence, start: int, signal: tuple[int, int]
) -> Reasoned:
    """Split the decision that begins at `start` from its reason. `signal` spans the words that marked it."""
    remark = scene.remarks[place]
    text, why = _within(sentence, start, *signal)
    why = why or sentence.line.fields.get("why") or _beside(remark, sentence)
    if why:
        return Reasoned(tidy(text), tidy(why), remark.passage.id)
    return Reasoned(tidy(text), *_afterwards(scene, place))


def _within(sentence: Sentence, start: int, cue_at: int, cue_end: int) -> tuple[str, str | None]:
    text, lower = sentence.text, sentence.lower
    if (leading := shape("decisions.leading").match(lower)) and leading.end() <= cue_at + 1:
        return text[max(start, leading.end()) :], text[leading.start("why") : leading.end("why")]
    for name in ("because", "purpose"):
        for joint in shape(f"decisions.{name}").finditer(lower, max(cue_end, start) + (name == "purpose")):
            said = content_words(lower[cue_end if name == "purpose" else start : joint.start()])
            if said and content_words(lower[joint.end() :]):
                return text[start : joint.start()], text[joint.end() :]
    if (hence := shape("decisions.therefore").search(lower, 0, cue_at)) and hence.start():
        return text[max(start, cue_at) :], text[: hence.start()]
    for joint in shape("decisions.aside").finditer(lower, max(start, cue_at) + 1):
        said_enough = len(content_words(lower[cue_at : joint.start()])) > (joint[0] == ": ")
        explains = cue("decisions.grounds").search(lower, joint.end()) or cue("decisions.state").match(
            lower, joint.end()
        )
        if said_enough and explains and not cue("decisions.not_grounds").search(lower, joint.end()):
            return text[start : joint.start()], text[joint.end() :]
    return text[start:], None


def _beside(remark: Remark, sentence: Sentence) -> str | None:
    before, after = remark.before(sentence)[:1], remark.after(sentence)[:2]
    for other in after:
        if why := _stated(other):
            return why
    if before and sentence.opening.startswith(("so", "therefore")) and _gives_grounds(before[0]):
        return before[0].text
    for other in after[:1] + before:
        if other.line is sentence.line and _gives_grounds(other):
            return other.text
    return None


def _afterwards(scene: Scene, place: int) -> tuple[str | None, str | None]:
    """A reason given on a later line, or in answer to "why?"."""
    decided = scene.remarks[place]
    asked = False
    for distance, remark in enumerate(scene.remarks[place + 1 : place + 1 + _LOOK_AHEAD]):
        if not remark.sentences or remark.by_assistant:
            continue
        first = remark.sentences[0]
        why = _stated(first) if asked or (distance == 0 and remark.speaker == decided.speaker) else None
        if distance == 0 and first.line.nested and not decided.sentences[0].line.nested:
            why = _stated(first) or (first.text if _gives_grounds(first) else None)
        if asked and not first.is_question and remark.speaker == decided.speaker:
            why = why or first.text
        if why:
            return tidy(why), remark.passage.id
        asks_why = first.lower.startswith(("why", "how come", "what's the reason"))
        asked = asks_why and stems(first.lower) - {"change", "switch", "reason"} <= stems(decided.lower)
    return None, None


def _stated(sentence: Sentence) -> str | None:
    if sentence.line.role == "reason":
        return sentence.text
    explains = shape("decisions.explains").match(sentence.lower)
    return sentence.text[explains.end() :].strip() or None if explains else None


def _gives_grounds(sentence: Sentence) -> bool:
    lower = sentence.lower
    return (
        not sentence.is_question
        and bool(cue("decisions.grounds").search(lower))
        and bool(content_words(lower))
        and not cue("decisions.not_grounds").search(lower)
    )
