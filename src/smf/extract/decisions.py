"""Decisions that one sentence states."""

from dataclasses import replace

from smf.domain.findings import Finding
from smf.domain.times import day_of
from smf.extract.cues import cue, listed, shape
from smf.extract.dates import occurrence
from smf.extract.promises import assignments
from smf.extract.reasons import with_reason
from smf.extract.scene import Remark, Scene, Sentence
from smf.extract.signals import Signal, find_signal
from smf.extract.voice import is_outburst, is_undercut
from smf.extract.wording import under_heading
from smf.extract.words import content_words, verb_of

_CASUAL_DOUBT = 0.45
_WAVERING_DOUBT = 0.3
_LONG_AGO_DAYS = 90


def stated_decision(scene: Scene, place: int, sentence: Sentence) -> Finding | None:
    remark = scene.remarks[place]
    if sentence.is_question:
        return None
    signal = _by_layout(scene, remark, sentence) or _by_wording(scene, remark, sentence)
    if not signal or is_outburst(sentence.lower):
        return None
    sealed = shape("decisions.sealing").match(sentence.lower)
    return decision_at(scene, place, sentence, signal, sealed.end() if sealed else 0)


def decision_at(scene: Scene, place: int, sentence: Sentence, signal: Signal, start: int = 0) -> Finding:
    remark = scene.remarks[place]
    reasoned = with_reason(scene, place, sentence, start, (signal.start, signal.end))
    speaker = (remark.speaker,) if remark.speaker else ()
    return Finding(
        "decision",
        under_heading(reasoned.text, sentence.line.heading) if scene.minutes else reasoned.text,
        (remark.passage.id,),
        signal.confidence,
        by=speaker if signal.by is None else signal.by,
        why=reasoned.why,
        why_passage=reasoned.why_passage,
        subtype=signal.subtype,
        happened=_made_long_ago(sentence, remark.time),
    )


def _made_long_ago(sentence: Sentence, said: str | None) -> str | None:
    """A recent period is too vague to order by: its first day may lie before the decision that it undid."""
    told = cue("decisions.retold").match(sentence.lower)
    day = occurrence(told["when"], said) if told else None
    return day if day and said and (day_of(said) - day_of(day)).days > _LONG_AGO_DAYS else None


def _by_layout(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    line = sentence.line
    if line.role not in ("decision", "outcome", "rule") or not sentence.first:
        return None
    if (line.nested and not line.labelled) or any(assignments(scene, sentence, at_start=True)):
        return None
    if cue("layout.nothing").match(sentence.lower) or not content_words(sentence.lower):
        return None
    if line.role == "outcome" and not (scene.minutes and _is_directive(sentence.lower)):
        return None
    if line.role == "rule" and not line.labelled:
        return None
    if cue("decisions.procedural").search(sentence.lower) and not line.labelled:
        return None
    by = scene.people.all_named(line.fields.get("owner") or line.fields.get("note", "")) or None
    doubtful = cue("voice.hedge").search(sentence.lower) or not (
        line.labelled or line.listed or scene.minutes
    )
    return Signal(0, 0, 0.6 if doubtful else 0.95, by, "rule" if line.role == "rule" else None)


def _is_directive(lower: str) -> bool:
    first = lower.partition(" ")[0]
    return (verb_of(first) == first and first not in listed("words.common")) or bool(
        cue("decisions.directive").search(lower)
    )


def _by_wording(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    signal = find_signal(scene, remark, sentence)
    if not signal:
        return None
    before, after = sentence.lower[: signal.start], sentence.lower[signal.end :]
    if joint := shape("decisions.therefore").search(before):
        before = before[joint.end() :]
    if _is_unsettled(before, after) or _is_empty(scene, sentence.lower, signal):
        return None
    wavers = cue("decisions.wavering").search(shape("decisions.because").split(after)[0])
    wavers = wavers or cue("voice.laughing").search(sentence.whole)
    doubt = _CASUAL_DOUBT * scene.casual + _WAVERING_DOUBT * bool(wavers)
    return replace(signal, confidence=signal.confidence - doubt)


def _is_unsettled(before: str, after: str) -> bool:
    return bool(
        is_undercut(before)
        or shape("decisions.undecided").search(before)
        or cue("voice.opinion").search(before)
        or cue("decisions.afterthought").search(after)
    )


def _is_empty(scene: Scene, lower: str, signal: Signal) -> bool:
    """Whether it names nothing, or only the running of the meeting."""
    if cue("decisions.procedural").search(lower) or (
        scene.minutes and cue("decisions.affirmed").match(lower)
    ):
        return True
    if not signal.subtype and shape("decisions.empty").match(lower, signal.end):
        return True
    fewest = 2 if scene.rambling and signal.confidence >= 0.9 else 1
    return len(content_words(f"{lower[: signal.start]} {lower[signal.end :]}")) < fewest
