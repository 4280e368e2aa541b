"""Turning the model's scores into findings, and checking the rules' findings against them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from smf.domain.findings import CONFIDENT, Finding
from smf.extract.cues import cue
from smf.extract.dates import deadline
from smf.extract.decisions import decision_at
from smf.extract.scene import Remark, Scene, Sentence
from smf.extract.signals import Signal
from smf.extract.speech.context import Exchange
from smf.extract.speech.features import turn_features, wording
from smf.extract.speech.model import Model, trained
from smf.extract.voice import is_heated
from smf.extract.wording import tidy
from smf.extract.words import WORD, content_words, lowered

_NEAR = 2
_PLAINLY_STATED = 0.9
_UNSUPPORTED = 0.5
_CUES = {"decision": "speech.settling", "commitment": "speech.tasking"}


def with_spoken_findings(
    scene: Scene, by_rule: list[Finding], models: Mapping[str, Model] | None = None
) -> list[Finding]:
    features = turn_features(scene.remarks)
    exchange = Exchange([remark.lower for remark in scene.remarks])
    places = {remark.passage.id: place for place, remark in enumerate(scene.remarks)}
    found = [one for one in by_rule if one.kind not in _CUES]
    for kind, model in (models or trained()).items():
        scores = (model.scores(features, exchange) / model.threshold).tolist()
        checked = [_checked(one, scores[places[one.passages[0]]]) for one in by_rule if one.kind == kind]
        taken = {places[one.passages[0]] for one in checked if one.confidence >= CONFIDENT}
        found += checked + list(_picked(scene, kind, model, scores, taken))
    return sorted(found, key=lambda one: places[one.passages[0]])


def _checked(finding: Finding, score: float) -> Finding:
    """Speech is full of "we'll" and "I'll" about the meeting itself, so those wait for review."""
    if finding.kind == "decision":
        stands = finding.confidence >= _PLAINLY_STATED or score >= 0.5
    else:
        stands = bool(finding.due or cue("speech.afterwards").search(lowered(finding.text)) or score >= 0.25)
    return finding if stands else replace(finding, confidence=min(finding.confidence, _UNSUPPORTED))


def _picked(scene: Scene, kind: str, model: Model, scores: list[float], taken: set[int]) -> Iterator[Finding]:
    """A finding for each high turn that can be quoted, citing the high turns beside it that cannot."""
    high = [place for place, score in enumerate(scores) if score >= 1 and place not in taken]
    quotes = {place: quote for place in high if (quote := _best_sentence(scene.remarks[place], kind, model))}
    spare = set(high) - set(quotes)
    for place, sentence in quotes.items():
        remark = scene.remarks[place]
        support = sorted(spare & set(range(place - _NEAR, place + _NEAR + 1)))
        spare -= set(support)
        evidence = tuple(scene.remarks[at].passage.id for at in (place, *support))
        if kind == "decision":
            yield replace(decision_at(scene, place, sentence, Signal(0, 0, CONFIDENT)), passages=evidence)
        else:
            due = deadline(sentence.lower, remark.time)
            yield Finding(
                "commitment",
                tidy(sentence.text),
                evidence,
                CONFIDENT,
                _owners(scene, remark, sentence),
                due=due,
            )


def _best_sentence(remark: Remark, kind: str, model: Model) -> Sentence | None:
    quotable = [
        sentence
        for sentence in remark.sentences
        if not sentence.is_question
        and len(set(content_words(sentence.lower))) >= 2
        and cue(_CUES[kind]).search(sentence.lower)
        and not cue("speech.not_quotable").search(sentence.lower)
        and not (kind == "decision" and cue("speech.not_decided").search(sentence.lower))
        and not is_heated(sentence.lower)
    ]
    return max(quotable, key=lambda one: model.weigh(wording(WORD.findall(one.whole))), default=None)


def _owners(scene: Scene, remark: Remark, sentence: Sentence) -> tuple[str, ...]:
    """Whoever is named in full or by first name; an unnamed "you" is not guessed at."""
    named = [
        speaker
        for speaker in scene.speakers
        if lowered(speaker) in sentence.lower.replace("-", " ")
        or re.search(rf"\b{re.escape(speaker.partition(' ')[0])}\b", sentence.text)
    ]
    if not named and remark.speaker and cue("speech.speaking").search(sentence.lower):
        return (remark.speaker,)
    return tuple(named)
