"""Commitments in sentences: promises ("I'll send it"), accepted requests, and reports that work is done."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from smf.domain.facts import Finding
from smf.domain.times import deadline
from smf.extract.lines import LONGEST_LINE
from smf.extract.scene import NAME, NAMES, Remark, Scene, Sentence, recipient, replies_to, tidy, under_heading
from smf.extract.sentences.sincerity import is_outburst, is_undercut, is_unsure
from smf.extract.words import WORD, capitalised, content_words, cue, is_common, listed, shape, stems, verb_of

_OWNERS = re.compile(rf"(?:^|[,;:] (?:and )?|\b(?:and|so|but|that|then|while) )({NAMES})$")
_ROLE = re.compile(r"\b(?:[Tt]he|[Oo]ur) (\w+(?: \w+){0,2})$")
_FRAGMENT_WORDS = 4

_CALLED_FIRST = re.compile(rf"({NAME})(?:[,:]| [-–—])? $")
_CALLED_LAST = re.compile(rf", ({NAME})[?.!]*$")

_LOOK_BACK = 6


@dataclass(frozen=True, slots=True)
class _Pledge:
    """The words in a sentence that give a task to someone, such as "I'll" or "Ada will"."""

    start: int
    action: int
    """Where the words for the task begin."""
    owners: tuple[str, ...]
    confidence: float
    needs_date: bool = False


def promises(scene: Scene, place: int, sentence: Sentence) -> Iterator[Finding]:
    """The commitments that a sentence of the remark at `place` makes, for its speaker or for others."""
    remark = scene.remarks[place]
    if sentence.is_question:
        return
    pledges = sorted(
        [*_own_pledges(remark, sentence), *assignments(scene, sentence)], key=lambda one: one.start
    )
    if not pledges or is_outburst(sentence.lower):
        return
    ends = [pledge.start for pledge in pledges[1:]] + [len(sentence.lower)]
    for pledge, end in zip(pledges, ends, strict=True):
        before, action = sentence.lower[: pledge.start], sentence.lower[pledge.action : end]
        if is_undercut(before) or cue("commitments.not_promised").search(before) or not _is_task(action):
            continue
        lead = before if pledge is pledges[0] and cue("commitments.fronted_date").match(before) else ""
        due = deadline(action, remark.time) or deadline(lead, remark.time)
        confidence = _confidence(
            scene, pledge, before, action, bool(due or cue("commitments.soon").search(action))
        )
        due = due or _due_afterwards(remark, sentence)
        text = sentence.text[0 if lead else pledge.start : end]
        fewest = 1 if verb_of(action.partition(" ")[0]) in listed("words.function") else 2
        if len(content_words(action)) < fewest or cue("commitments.pointing").match(action):
            explained = _with_antecedent(scene, place, sentence, pledge, text)
            text, confidence = explained or text, confidence if explained else min(confidence, 0.5)
        to = recipient(scene, remark, sentence.text[pledge.start : end], pledge.owners)
        found = Finding("commitment", tidy(text), (remark.passage.id,), confidence, pledge.owners, to, due)
        yield _redated(scene, place, sentence, found) if due and pledge is pledges[-1] else found


def terse_promise(scene: Scene, remark: Remark, sentence: Sentence) -> Finding | None:
    """After agreeing, a few words and a deadline: "Ok. Draft by Monday."."""
    if " by " not in sentence.lower or sentence.is_question or not remark.speaker or scene.with_assistant:
        return None
    agreed = cue("commitments.acknowledging").match(remark.lower) and sentence.number <= 1
    if (
        not agreed
        or not cue("commitments.elliptic").match(sentence.lower)
        or sentence.runs & listed("commitments.not_terse")
    ):
        return None
    due = deadline(sentence.lower, remark.time)
    return (
        Finding("commitment", tidy(sentence.text), (remark.passage.id,), 0.7, (remark.speaker,), due=due)
        if due
        else None
    )


def accepted_request(scene: Scene, place: int, sentence: Sentence) -> Finding | None:
    """A commitment that takes an exchange: the sentence asks for something, and a reply takes it on.

    The reply is the promise, so it is the main evidence. The request says what was promised.
    """
    if scene.with_assistant or scene.casual or scene.material.deliberate or not sentence.may_be("request"):
        return None
    asked = cue("commitments.request").search(sentence.lower)
    if not asked or is_unsure(sentence.lower[: asked.start()]):
        return None
    action = sentence.lower[asked.end() :]
    if (
        not _is_task(action)
        or len(content_words(action)) < 2
        or cue("commitments.small_favour").match(action)
    ):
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


def completion(scene: Scene, remark: Remark, sentence: Sentence) -> Finding | None:
    """A report that a piece of work is finished or called off."""
    if (
        not (scene.is_first_hand or sentence.line.role == "done")
        or sentence.is_question
        or len(content_words(sentence.lower)) < 2
    ):
        return None
    status, by = _reported_status(scene, remark, sentence)
    if not status:
        return None
    return Finding("completion", tidy(sentence.text), (remark.passage.id,), 0.8, by=by, status=status)


def bare_completion(scene: Scene, place: int, promised: list[tuple[int, Finding]]) -> Finding | None:
    """A lone "Done.", which is about the one thing that its speaker has just promised."""
    remark = scene.remarks[place]
    if not remark.speaker or not cue("commitments.bare_done").match(remark.sentences[0].whole):
        return None
    own = [one for at, one in promised if 0 < place - at <= _LOOK_BACK and remark.speaker in one.by]
    if len(own) != 1:
        return None
    return Finding("completion", own[0].text, (remark.passage.id,), 0.75, by=(remark.speaker,), status="done")


def assignments(scene: Scene, sentence: Sentence, at_start: bool = False) -> Iterator[_Pledge]:
    """Tasks given to someone by name or role."""
    if not sentence.may_be("assigned"):
        return
    for match in shape("commitments.assigned").finditer(sentence.lower):
        verb = WORD.match(sentence.lower, match.end())
        if not verb or sentence.lower[match.end() - 1] != " ":
            continue
        written, owners = _owners_before(scene, sentence.text[max(0, match.start() - 80) : match.start()])
        if not owners or (at_start and len(written) != match.start()):
            continue
        known = all(map(scene.people.known, owners))
        task = verb_of(verb[0]) in listed("words.task_verbs")
        if match["bare"] and not sentence.text[match.end()].islower():
            continue
        if match["bare"] and not (
            _is_plain_verb(verb[0], known) and (known or scene.minutes or sentence.line.listed)
        ):
            continue
        if not scene.is_first_hand:
            if verb[0] in listed("commitments.human_verbs") and cue("commitments.soon").search(
                sentence.lower
            ):
                yield _Pledge(match.start() - len(written), match.end(), owners, 0.7, needs_date=True)
        elif known or task:
            human = known or "ed to" in match[0] or (verb_of(verb[0]) in listed("commitments.human_verbs"))
            start = match.start() - len(written)
            yield _Pledge(start, match.end(), owners, 0.8, needs_date=not human or bool(match["need"]))


def _is_task(action: str) -> bool:
    first = WORD.match(action)
    if not first or cue("commitments.idle").match(action):
        return False
    return (
        verb_of(first[0]) is not None
        or first[0] not in listed("words.function")
        or action.startswith("on the hook")
    )


def _own_pledges(remark: Remark, sentence: Sentence) -> Iterator[_Pledge]:
    """Tasks that the speaker takes on."""
    if not sentence.may_be("promise"):
        return
    owners = (remark.speaker,) if remark.speaker else ()
    for match in shape("commitments.promise").finditer(sentence.lower):
        if sentence.lower[: match.start()][-1:].isalnum():
            continue
        weak = bool(
            match["can"]
            or match["theirs"]
            or match["bare"] is not None
            or match["doing"]
            or match["expect"] is not None
            or match["need"]
            or match["offer"]
            or match["who"] == "we"
        )
        if match["who"] == "we" and (match["can"] or match["need"]):
            continue
        to_reader = match["who"] == "we" and cue("commitments.to_you").match(sentence.lower, match.end())
        offers = match["can"] and cue("commitments.offering").match(sentence.lower, match.end())
        if match[0].endswith("going to ") and not sentence.text[match.end() :][:1].islower():
            continue
        action = match.end() + (sentence.lower[match.end() : match.end() + 1] == " ")
        yield _Pledge(
            match.start(),
            action,
            owners,
            0.8 if owners else 0.55 if remark.time else 0,
            weak and not (to_reader or offers),
        )


def _due_afterwards(remark: Remark, sentence: Sentence) -> str | None:
    """A date that follows as a fragment of its own: "I'll write it. By Friday."."""
    for following in remark.after(sentence)[:1]:
        if (
            len(following.lower.split()) <= _FRAGMENT_WORDS
            and not following.is_question
            and not cue("commitments.own").match(following.lower)
        ):
            return (
                deadline(following.lower, remark.time)
                if not following.lower.startswith(("see", "have"))
                else None
            )
    return None


def _redated(scene: Scene, place: int, sentence: Sentence, found: Finding) -> Finding:
    """The commitment with its corrected date, if the speaker goes on with "Sorry, make that Monday"."""
    remark = scene.remarks[place]
    own = (one for one in scene.remarks[place : place + 3] if one.speaker == remark.speaker)
    following = ((one, s) for one in own for s in (one.after(sentence) if one is remark else one.sentences))
    for later, words in islice(following, 1):
        if (match := cue("commitments.redating").match(words.whole)) and (
            due := deadline(match["day"], later.time)
        ):
            passages = tuple(dict.fromkeys((*found.passages, later.passage.id)))
            day = words.text[-len(match["day"]) :].rstrip(".!")
            return replace(found, text=f"{found.text} (changed to {day})", passages=passages, due=due)
    return found


def _is_plain_verb(word: str, after_a_person: bool) -> bool:
    if verb := verb_of(word):
        return verb == word and (after_a_person or verb in listed("words.task_verbs"))
    return after_a_person and word.isalpha() and not is_common(word) and not word.endswith(("s", "ing"))


def _owners_before(scene: Scene, text: str) -> tuple[str, tuple[str, ...]]:
    if (role := _ROLE.search(text)) and role[1].lower().split()[-1] in listed("commitments.roles"):
        return role[0], (capitalised(role[1]),)
    names = _OWNERS.search(text)
    while names and not (owners := scene.people.all_named(names[1])):
        names = _OWNERS.search(text, names.start(1) + 1)
    return (names[1], owners) if names else ("", ())


def _confidence(scene: Scene, pledge: _Pledge, before: str, action: str, dated: bool) -> float:
    confidence = pledge.confidence + 0.1 if dated else pledge.confidence
    verb = verb_of(action.partition(" ")[0])
    if not dated:
        if pledge.needs_date or scene.casual or scene.with_assistant:
            return 0
        # Any verb will do when it has a definite thing to act on.
        is_work = verb in listed("words.task_verbs") or cue("commitments.acting_on").match(action)
        confidence -= 0 if is_work else 0.2
        if scene.spoken and cue("commitments.here_and_now").search(action):
            confidence -= 0.2
    elif scene.casual and verb not in listed("commitments.human_verbs"):
        confidence -= 0.3
    if cue("commitments.wavering").search(action) or cue("voice.opinion").search(before):
        confidence -= 0.3
    return confidence


def _with_antecedent(scene: Scene, place: int, sentence: Sentence, pledge: _Pledge, text: str) -> str | None:
    """The text of a promise to fix "it", together with the words that say what "it" is."""
    remark = scene.remarks[place]
    if len(content_words(sentence.lower[: pledge.start])) > 1:
        return text if sentence.text.startswith(text) else sentence.text[: pledge.start] + text
    if sentence.line.subject:
        return under_heading(text, sentence.line)
    earlier = remark.before(sentence)[:1]
    if not earlier and place and not (scene.spoken or scene.material.deliberate):
        earlier = scene.remarks[place - 1].sentences[-1:]
    if earlier and len(content_words(earlier[0].lower)) > 1:
        return f"{tidy(text)} ({tidy(earlier[0].text)})"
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


def _reported_status(scene: Scene, remark: Remark, sentence: Sentence) -> tuple[str | None, tuple[str, ...]]:
    """Whether the sentence reports work as done or cancelled, and by whom."""
    lower = sentence.lower
    speaker = (remark.speaker,) if remark.speaker else ()
    off = sentence.may_be("called_off") and cue("commitments.called_off").search(lower)
    if off and not is_unsure(lower[: off.start()]):
        return "cancelled", speaker
    by = speaker
    found = sentence.line.role == "done" or sentence.opening.startswith("done")
    if not found and (match := cue("commitments.finished").search(lower)):
        chatting = (scene.casual or scene.is_long_speech or scene.with_assistant) and verb_of(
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
