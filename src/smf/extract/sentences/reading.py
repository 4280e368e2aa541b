"""Reading a scene from top to bottom, giving each sentence to the first rule that wants it."""

from collections.abc import Iterator

from smf.domain.facts import CONFIDENT, DOUBTFUL, Finding
from smf.extract.scene import Remark, Scene, Sentence
from smf.extract.sentences.commitments import (
    accepted_request,
    bare_completion,
    completion,
    promises,
    terse_promise,
)
from smf.extract.sentences.decisions import accepted_proposal, stated_decision
from smf.extract.sentences.facts import noted_fact, stated_facts
from smf.extract.tasks import listed_task
from smf.extract.words import cue, stems


def read_findings(scene: Scene) -> list[Finding]:
    """What the listed tasks and the wording of a scene say, in order."""
    found: list[Finding] = []
    promised: list[tuple[int, Finding]] = []
    for place, remark in enumerate(scene.remarks):
        if remark.sentences and (done := bare_completion(scene, place, promised[-8:])):
            found.append(done)
        for finding in _read_remark(scene, place):
            if finding.confidence < DOUBTFUL or not finding.text:
                continue
            if finding.kind == "decision" and found and _restates(finding, found[-1]):
                continue
            if finding.kind == "commitment":
                if any(_repeats(finding, earlier) for _, earlier in promised[-4:]):
                    continue
                promised.append((place, finding))
            found.append(finding)
    return found


def listed_tasks(scene: Scene) -> list[Finding]:
    """Only the tasks that are laid out as such."""
    return [task for remark in scene.remarks for _, task in _sentences(scene, remark) if task]


def _sentences(scene: Scene, remark: Remark) -> Iterator[tuple[Sentence, Finding | None]]:
    """Each sentence that is worth reading. One that opens a listed task comes with it, for its whole line."""
    taken = None
    for sentence in remark.sentences:
        is_aside = sentence.line.role == "aside" and not remark.speaker
        if not sentence.lower or sentence.line is taken or is_aside:
            continue
        may_be_listed = sentence.first and not remark.by_assistant
        task = listed_task(scene, remark, sentence.line) if may_be_listed else None
        if task:
            taken = sentence.line
        if task is None or task.text:
            yield sentence, task


def _read_remark(scene: Scene, place: int) -> Iterator[Finding]:
    remark = scene.remarks[place]
    for sentence, task in _sentences(scene, remark):
        if task:
            yield task
        elif remark.by_assistant:
            # An assistant repeats what it was told and narrates its work; only its accepted advice is news.
            yield from filter(None, [accepted_proposal(scene, place, sentence)])
        else:
            yield from _read_sentence(scene, place, sentence)


def _read_sentence(scene: Scene, place: int, sentence: Sentence) -> list[Finding]:
    remark = scene.remarks[place]
    decision = stated_decision(scene, place, sentence) or accepted_proposal(scene, place, sentence)
    request = None if decision else accepted_request(scene, place, sentence)
    pledged = [request] if request else list(promises(scene, place, sentence))
    pledged = pledged or list(filter(None, [terse_promise(scene, remark, sentence)]))
    if decision and decision.confidence >= CONFIDENT:
        pledged = [one for one in pledged if not _is_the_decision(one.text.lower(), decision)]
    found = [*filter(None, [decision]), *pledged]
    if any(one.confidence >= CONFIDENT for one in found):
        return found
    facts = list(stated_facts(scene, remark, sentence))
    if not facts and scene.material.deliberate:
        facts += filter(None, [noted_fact(remark, sentence)])
    return [*found, *filter(None, [completion(scene, remark, sentence)]), *facts]


def _is_the_decision(promise: str, decision: Finding) -> bool:
    return promise.startswith(("we", decision.text.lower())) or bool(
        cue("commitments.resolving").match(promise)
    )


def _restates(decision: Finding, earlier: Finding) -> bool:
    """Whether a decision is only the reply that accepted a proposal, as in "Agreed, drop it"."""
    if earlier.kind != "decision" or decision.passages[0] not in earlier.passages[1:]:
        return False
    return len(stems(decision.text.lower()) - stems(earlier.text.lower())) <= 1


def _repeats(promise: Finding, request: Finding) -> bool:
    """Whether a promise is the reply that an accepted request already stands for."""
    if len(request.passages) < 2 or promise.passages[0] != request.passages[0] or len(promise.passages) > 1:
        return False
    own = stems(promise.text.lower())
    return promise.confidence < CONFIDENT or 2 * len(own & stems(request.text.lower())) >= len(own)
