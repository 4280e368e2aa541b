"""Commitments made in sentences: "I'll send it", "Ada will book the room"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from smf.domain.findings import Finding
from smf.extract.cues import cue, listed, shape
from smf.extract.dates import deadline
from smf.extract.people import NAME, NAMES
from smf.extract.scene import Remark, Scene, Sentence
from smf.extract.voice import is_outburst, is_undercut
from smf.extract.wording import tidy, under_heading
from smf.extract.words import WORD, capitalised, content_words, is_common, lowered, verb_of

_OWNERS = re.compile(rf"(?:^|[,;:] (?:and )?|\b(?:and|so|but|that|then|while) )({NAMES})$")
_ROLE = re.compile(r"\b(?:[Tt]he|[Oo]ur) (\w+(?: \w+){0,2})$")
_FRAGMENT_WORDS = 4
_NAME = re.compile(NAME)


@dataclass(frozen=True, slots=True)
class _Pledge:
    start: int
    action: int
    """Where the words for the task begin."""
    owners: tuple[str, ...]
    confidence: float
    needs_date: bool = False


def promises(scene: Scene, place: int, sentence: Sentence) -> Iterator[Finding]:
    remark = scene.remarks[place]
    if sentence.is_question:
        return
    pledges = sorted([*_own(remark, sentence), *assignments(scene, sentence)], key=lambda one: one.start)
    if not pledges or is_outburst(sentence.lower):
        return
    ends = [pledge.start for pledge in pledges[1:]] + [len(sentence.lower)]
    for pledge, end in zip(pledges, ends, strict=True):
        before, action = sentence.lower[: pledge.start], sentence.lower[pledge.action : end]
        if is_undercut(before) or cue("commitments.not_promised").search(before) or not is_task(action):
            continue
        lead = before if pledge is pledges[0] and cue("commitments.fronted_date").match(before) else ""
        due = deadline(action, remark.time) or deadline(lead, remark.time)
        confidence = _confidence(
            scene, pledge, before, action, bool(due or cue("commitments.soon").search(action))
        )
        due = due or _due_afterwards(remark, sentence)
        text = sentence.text[0 if lead else pledge.start : end]
        if len(content_words(action)) < 2 - (
            verb_of(action.partition(" ")[0]) in listed("words.function")
        ) or cue("commitments.pointing").match(action):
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


def is_task(action: str) -> bool:
    first = WORD.match(action)
    if not first or cue("commitments.idle").match(action):
        return False
    return (
        verb_of(first[0]) is not None
        or first[0] not in listed("words.function")
        or action.startswith("on the hook")
    )


def recipient(scene: Scene, remark: Remark, text: str, owners: tuple[str, ...]) -> str | None:
    """Who is to receive what was promised."""
    lower = lowered(text)
    hands_over = cue("commitments.handing").search(lower)
    for match in shape("commitments.recipient").finditer(lower):
        name = _NAME.match(text, match.end())
        if not name or lower[name.end() : name.end() + 2] == "'s" or lower[: match.start()][-1:].isalpha():
            continue
        if name[0] in ("you", "me"):
            others = list(islice((speaker for speaker in scene.speakers if speaker != remark.speaker), 2))
            person = remark.speaker if name[0] == "me" else others[0] if len(others) == 1 else None
        elif match[0] in ("to ", "for ", "get ", "update ") and not hands_over:
            person = scene.people.known(name[0])
        else:
            person = (
                scene.people.known(name[0])
                if match[0] in ("for ", "update ")
                else scene.people.named(name[0])
            )
        if person and person not in owners and not scene.with_assistant:
            return person
    return None


def _own(remark: Remark, sentence: Sentence) -> Iterator[_Pledge]:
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
        if not scene.is_ours:
            if verb[0] in listed("commitments.human_verbs") and cue("commitments.soon").search(
                sentence.lower
            ):
                yield _Pledge(match.start() - len(written), match.end(), owners, 0.7, needs_date=True)
        elif known or task:
            human = known or "ed to" in match[0] or (verb_of(verb[0]) in listed("commitments.human_verbs"))
            start = match.start() - len(written)
            yield _Pledge(start, match.end(), owners, 0.8, needs_date=not human or bool(match["need"]))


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
    """The speaker's very next words may be "Sorry, make that Monday"."""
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
    confidence = pledge.confidence + 0.1 * dated
    verb = verb_of(action.partition(" ")[0])
    if not dated:
        if pledge.needs_date or scene.casual or scene.with_assistant:
            return 0
        # Any verb will do when it has a definite thing to act on.
        is_work = verb in listed("words.task_verbs") or cue("commitments.acting_on").match(action)
        confidence -= 0 if is_work else 0.2
        confidence -= 0.2 * (scene.spoken and bool(cue("commitments.here_and_now").search(action)))
    elif scene.casual and verb not in listed("commitments.human_verbs"):
        confidence -= 0.3
    if cue("commitments.wavering").search(action) or cue("voice.opinion").search(before):
        confidence -= 0.3
    return confidence


def _with_antecedent(scene: Scene, place: int, sentence: Sentence, pledge: _Pledge, text: str) -> str | None:
    """A promise to fix "it" means something only beside the words that say what "it" is."""
    remark = scene.remarks[place]
    if len(content_words(sentence.lower[: pledge.start])) > 1:
        return text if sentence.text.startswith(text) else sentence.text[: pledge.start] + text
    if sentence.line.heading:
        return under_heading(text, sentence.line.heading)
    earlier = remark.before(sentence)[:1]
    if not earlier and place and not (scene.spoken or scene.material.deliberate):
        earlier = scene.remarks[place - 1].sentences[-1:]
    if earlier and len(content_words(earlier[0].lower)) > 1:
        return f"{tidy(text)} ({tidy(earlier[0].text)})"
    return None
