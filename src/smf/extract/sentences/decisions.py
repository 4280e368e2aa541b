"""Decisions: stated in one sentence, or proposed and then agreed to, each with its reason."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from smf.domain.facts import Finding
from smf.domain.times import day_of, deadline, occurrence, resolve_date
from smf.extract.lines import LONGEST_LINE
from smf.extract.scene import NAMES, Remark, Scene, Sentence, replies_to, tidy, under_heading, with_subject
from smf.extract.sentences.commitments import assignments
from smf.extract.sentences.sincerity import is_outburst, is_undercut
from smf.extract.words import content_words, cue, is_past, listed, read_clause, shape, stems, verb_of

_CASUAL_DOUBT = 0.45
_WAVERING_DOUBT = 0.3
_LONG_AGO_DAYS = 90

_NAMES_AT_END = re.compile(rf"(?:^|, |\b(?:and|so|but) )({NAMES})$")
_SO_BE_IT = re.compile(r"(\S+(?: \S+){0,3}) it is(?:,? then)?[.!]*")
_BY_NAMES = re.compile(rf"\bby ({NAMES})")
_BRIEF = 140

_LOOK_AHEAD = 3
_LOOK_BACK = 12

_Answer = Literal["assent", "yes", "dissent"]
_SHORT_REPLY = 3
_NOTHING = re.compile("")


@dataclass(frozen=True, slots=True)
class Signal:
    """The words that mark a sentence as a decision."""

    start: int
    end: int
    confidence: float
    by: tuple[str, ...] | None = None
    """Who decided, when it is not the speaker."""
    subtype: str | None = None


@dataclass(frozen=True, slots=True)
class _Reasoned:
    text: str
    why: str | None = None
    why_passage: str | None = None


def stated_decision(scene: Scene, place: int, sentence: Sentence) -> Finding | None:
    """The decision that a sentence of the remark at `place` states, by its layout or its wording."""
    remark = scene.remarks[place]
    if sentence.is_question:
        return None
    signal = _by_layout(scene, remark, sentence) or _by_wording(scene, remark, sentence)
    if not signal or is_outburst(sentence.lower):
        return None
    if sentence.line.labelled and _only_assents(sentence):
        return _assented_to(scene, place, sentence, signal)
    sealed = shape("decisions.sealing").match(sentence.lower)
    return decision_at(scene, place, sentence, signal, sealed.end() if sealed else 0)


def _only_assents(sentence: Sentence) -> bool:
    """Whether it says that something was agreed, as "No objections" does, but not what."""
    assent = cue("decisions.unopposed").match(sentence.lower)
    rest = sentence.lower[assent.end() :] if assent else ""
    return bool(assent) and len(content_words(rest)) <= (_SHORT_REPLY if rest[:1] in ",.;" else 0)


def _assented_to(scene: Scene, place: int, sentence: Sentence, signal: Signal) -> Finding:
    """The decision in the words of the proposal above it. Of several proposals, none is picked."""
    found, section = decision_at(scene, place, sentence, signal), scene.remarks[place].passage.section
    proposals: list[tuple[Remark, str]] = []
    for remark in reversed(scene.remarks[max(0, place - _LOOK_BACK) : place]):
        if not remark.sentences:
            continue
        first = remark.sentences[0]
        if first.line.subject != sentence.line.subject or first.line.role == "decision":
            break
        if (label := cue("decisions.put").match(first.lower)) and remark.passage.section.startswith(section):
            proposals.append((remark, first.text[label.end() :].lstrip(": ")))
    if len(proposals) != 1:
        return replace(found, text=with_subject(tidy(sentence.text), sentence.line))
    remark, proposal = proposals[0]
    passages = tuple(dict.fromkeys((*found.passages, remark.passage.id)))
    return replace(found, text=with_subject(tidy(proposal), sentence.line), passages=passages)


def accepted_proposal(scene: Scene, place: int, sentence: Sentence) -> Finding | None:
    """A decision that takes an exchange: the sentence proposes, and the others agree or vote."""
    lower = sentence.lower
    if scene.casual:
        return None
    is_minuted = scene.minutes or scene.material.subtype == "email" or lower.startswith("motion:")
    if is_minuted and (carried := _carried_motion(scene, place, sentence)):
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


def decision_at(scene: Scene, place: int, sentence: Sentence, signal: Signal, start: int = 0) -> Finding:
    """The finding for a sentence that is known to be a decision. Its text begins at the offset `start`."""
    remark = scene.remarks[place]
    reasoned = _with_reason(scene, place, sentence, start, (signal.start, signal.end))
    speaker = (remark.speaker,) if remark.speaker else ()
    return Finding(
        "decision",
        under_heading(reasoned.text, sentence.line) if scene.minutes else reasoned.text,
        (remark.passage.id,),
        signal.confidence,
        by=speaker if signal.by is None else signal.by,
        why=reasoned.why,
        why_passage=reasoned.why_passage,
        subtype=signal.subtype,
        happened=_made_long_ago(sentence, remark.time),
    )


def _made_long_ago(sentence: Sentence, said: str | None) -> str | None:
    """The day of a decision that is retold months later, and otherwise None.

    A recent period is too vague to order by: its first day may lie before the decision that it undid.
    """
    told = cue("decisions.retold").match(sentence.lower)
    day = occurrence(told["when"], said) if told else None
    return day if day and said and (day_of(said) - day_of(day)).days > _LONG_AGO_DAYS else None


def _by_layout(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    """A sentence that a heading or label marks as a decision, an outcome or a rule."""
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
    signal = _find_signal(scene, remark, sentence)
    if not signal:
        return None
    before, after = sentence.lower[: signal.start], sentence.lower[signal.end :]
    if joint := shape("decisions.therefore").search(before):
        before = before[joint.end() :]
    if _is_unsettled(before, after) or _is_empty(scene, sentence.lower, signal):
        return None
    wavers = cue("decisions.wavering").search(shape("decisions.because").split(after)[0])
    wavers = wavers or cue("voice.laughing").search(sentence.whole)
    doubt = (_CASUAL_DOUBT if scene.casual else 0) + (_WAVERING_DOUBT if wavers else 0)
    return replace(signal, confidence=signal.confidence - doubt)


def _is_unsettled(before: str, after: str) -> bool:
    """Whether the words before and after the signal make it a guess, an opinion or an open question."""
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
    fewest = 2 if scene.is_long_speech and signal.confidence >= 0.9 else 1
    return len(content_words(f"{lower[: signal.start]} {lower[signal.end :]}")) < fewest


def _find_signal(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    for rule in (_standing_rule, _declared_final, _reported, _announced, _bare_outcome, _as_agreed):
        if signal := rule(scene, remark, sentence):
            return signal
    return None


def _as_agreed(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    if scene.minutes and cue("decisions.waved_through").match(sentence.lower):
        return Signal(0, 0, 0.75, ())
    if not sentence.opening.startswith("as agreed") or cue("decisions.own_plan").search(sentence.lower):
        return None
    return Signal(0, 0, 0.75) if cue("decisions.directive").search(sentence.lower) else None


def _declared_final(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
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
    """A rule from now on, or an instruction to an assistant."""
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
        not scene.is_first_hand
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
    ours = scene.is_first_hand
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
    lower, ours = sentence.lower, scene.is_first_hand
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
    """Whether a "we will" is a plan and not a chore: minutes record it, or it comes with a reason."""
    verb = sentence.lower[intent.end() :].partition(" ")[0]
    if (
        verb_of(verb) != verb
        or verb in listed("commitments.human_verbs")
        or cue("decisions.idle").match(sentence.lower, intent.end())
    ):
        return False
    aside = shape("decisions.aside").search(sentence.lower, intent.end())
    return scene.minutes or bool(aside and cue("decisions.grounds").search(sentence.lower, aside.end()))


def _bare_outcome(scene: Scene, remark: Remark, sentence: Sentence) -> Signal | None:
    """An outcome with no decider named, or one person's own choice."""
    lower = sentence.lower
    match = scene.is_first_hand and sentence.may_be("ruled") and cue("decisions.ruled").search(lower)
    if match and not cue("decisions.mishap").search(lower):
        return Signal(match.start(), match.end(), 0.75)
    if (
        remark.speaker
        and sentence.may_be("personal")
        and (match := cue("decisions.personal").search(sentence.lower))
    ):
        return Signal(match.start(), match.end(), 0.7)
    return None


def _with_reason(
    scene: Scene, place: int, sentence: Sentence, start: int, signal: tuple[int, int]
) -> _Reasoned:
    """Split the decision that begins at `start` from its reason. `signal` spans the words that marked it."""
    remark = scene.remarks[place]
    text, why = _reason_within(sentence, start, *signal)
    why = why or sentence.line.fields.get("why") or _reason_beside(remark, sentence)
    if why:
        return _Reasoned(tidy(text), tidy(why), remark.passage.id)
    return _Reasoned(tidy(text), *_reason_afterwards(scene, place))


def _reason_within(sentence: Sentence, start: int, cue_at: int, cue_end: int) -> tuple[str, str | None]:
    """Split a sentence into the decision and the reason that it gives, if any."""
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


def _reason_beside(remark: Remark, sentence: Sentence) -> str | None:
    """A reason in the sentence before or the two after."""
    before, after = remark.before(sentence)[:1], remark.after(sentence)[:2]
    for other in after:
        if why := _stated_reason(other):
            return why
    if before and sentence.opening.startswith(("so", "therefore")) and _gives_grounds(before[0]):
        return before[0].text
    for other in after[:1] + before:
        if other.line is sentence.line and _gives_grounds(other):
            return other.text
    return None


def _reason_afterwards(scene: Scene, place: int) -> tuple[str | None, str | None]:
    """A reason given on a later line, or in answer to "why?"."""
    decided = scene.remarks[place]
    asked = False
    for distance, remark in enumerate(scene.remarks[place + 1 : place + 1 + _LOOK_AHEAD]):
        if not remark.sentences or remark.by_assistant:
            continue
        first = remark.sentences[0]
        why = (
            _stated_reason(first) if asked or (distance == 0 and remark.speaker == decided.speaker) else None
        )
        if distance == 0 and first.line.nested and not decided.sentences[0].line.nested:
            why = _stated_reason(first) or (first.text if _gives_grounds(first) else None)
        if asked and not first.is_question and remark.speaker == decided.speaker:
            why = why or first.text
        if why:
            return tidy(why), remark.passage.id
        asks_why = first.lower.startswith(("why", "how come", "what's the reason"))
        asked = asks_why and stems(first.lower) - {"change", "switch", "reason"} <= stems(decided.lower)
    return None, None


def _stated_reason(sentence: Sentence) -> str | None:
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


def _confidence(scene: Scene, remark: Remark, sentence: Sentence, answers: list[_Answer]) -> float:
    """How surely a proposal became a decision, given the answers to it; 0 if it did not."""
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


def _answers(scene: Scene, place: int) -> list[tuple[Remark, _Answer]]:
    """What the others say, until the talk turns to something else."""
    answers: list[tuple[Remark, _Answer]] = []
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


def _answer(reply: Remark) -> _Answer | None:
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
