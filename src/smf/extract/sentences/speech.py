"""Long spoken meetings, where wording alone says little and a small trained model picks the turns.

The model is two logistic regressions in a row. The first scores a turn's wording and its place in the
meeting. The second adds the first's scores around the turn, and how the talk moves there.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from math import fsum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from smf.domain.facts import CONFIDENT, Finding
from smf.domain.times import deadline
from smf.extract.scene import Remark, Scene, Sentence, tidy
from smf.extract.sentences.decisions import Signal, decision_at
from smf.extract.sentences.sincerity import is_heated
from smf.extract.words import WORD, content_words, cue, grouped, listed, lowered, stem, stems

Column = NDArray[np.float64]


_NEAR = 2
_PLAINLY_STATED = 0.9
_UNSUPPORTED = 0.5
_CUES = {"decision": "speech.settling", "commitment": "speech.tasking"}

FEWEST_WORDS = 4
_FILLERS = frozenset({"uh", "um", "er", "erm", "mm", "hmm", "ah", "oh"})
_ASSENT = frozenset({"yeah", "yes", "okay", "ok", "yep", "right", "alright", "sure", "mm", "good", "kay"})
_REPLIES = 3
_NEARBY = 6
_LATE = 0.8

_MOVES = (
    "deciding", "recapping", "choosing", "intending", "hedging", "asking",
    "concluding", "denying", "adjourning", "presenting", "assigning", "oneself",
)  # fmt: skip
_WINDOWS = {"before": (-2, -1), "after": (1, 2), "earlier": (-6, -3), "later": (3, 6), "around": (-20, 20)}
_RECURRING = 4
_ABSENCE = 20

WEIGHTS = Path(__file__).with_name("speech_weights.json")
BIAS = ":bias"


class Surroundings:
    """What the second pass sees around each turn of one meeting.

    It counts how topics come and go, but has no weight for any topic, so it suits meetings about anything.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._things = [stems(text) for text in texts]
        self._mentions = Counter(thing for turn in self._things for thing in turn)
        count = len(texts)
        lengths = np.array([text.count(" ") + 1 for text in texts], float)
        self._fixed = {
            "turns": np.full(count, np.log(count)),
            "to go": np.log(count - np.arange(count)),
            "words": np.log1p(lengths),
            **{f"words {name}": np.log1p(_summed(lengths, *span)) for name, span in _WINDOWS.items()},
            **self._topic_shifts(),
        }
        for move in _MOVES:
            made = np.array([bool(cue(f"speech.{move}").search(text)) for text in texts], float)
            self._fixed[move] = made
            self._fixed[f"{move} near"] = np.log1p(_summed(made, -2, 2))
            self._fixed[f"{move} before"] = np.log1p(_summed(made, -12, -1))

    def columns(self, scores: Column) -> dict[str, Column]:
        """Each feature's value for every turn, given the first pass's scores."""
        heat = self._heat(scores)
        return self._fixed | {
            "score": np.log(scores + 0.003),
            "score to mean": scores / max(scores.mean(), 1e-6),
            **{f"score {name}": np.log(_summed(scores, *span) + 0.02) for name, span in _WINDOWS.items()},
            "heat": heat,
            "heat near": _summed(heat, -2, 2),
        }

    def _topic_shifts(self) -> dict[str, Column]:
        """How many things a turn brings up first, returns to as a recap does, or mentions last."""
        last = {thing: place for place, turn in enumerate(self._things) for thing in turn}
        seen: dict[str, int] = {}
        rows = []
        for place, turn in enumerate(self._things):
            recurring = [thing for thing in turn if self._mentions[thing] >= _RECURRING]
            fresh = sum(thing not in seen for thing in turn) / (len(turn) + 2)
            returning = sum(place - seen.get(thing, place) > _ABSENCE for thing in recurring)
            closing = sum(last[thing] - place < 6 for thing in recurring)
            rows.append((fresh, np.log1p(returning), np.log1p(closing)))
            seen.update(dict.fromkeys(turn, place))
        shifts = dict(zip(("fresh", "returning", "closing"), np.array(rows).T, strict=True))
        return shifts | {f"{name} near": _summed(column, -2, 2) for name, column in shifts.items()}

    def _heat(self, scores: Column) -> Column:
        """How well the other turns that mention the same thing scored."""
        turns = list(zip(self._things, scores.tolist(), strict=True))
        totals = dict.fromkeys(self._mentions, 0.0)
        for turn, score in turns:
            for thing in turn:
                totals[thing] += score
        usual = max(sum(len(turn) * score for turn, score in turns) / (self._mentions.total() or 1), 1e-6)

        def heat(thing: str, own: float) -> float:
            mentions = self._mentions[thing]
            return (totals[thing] - own + 3 * usual) / (mentions + 2) / usual if mentions > 2 else 0.0

        return np.array([max((heat(thing, score) for thing in turn), default=0.0) for turn, score in turns])


@dataclass(frozen=True, slots=True)
class Model:
    """The weights of both passes for one kind of finding, and the score from which a turn counts."""

    wording: Mapping[str, float]
    context: Mapping[str, float]
    threshold: float

    def weigh(self, features: set[str]) -> float:
        return fsum(self.wording.get(feature, 0.0) for feature in features)

    def first_pass(self, turns: Sequence[set[str]]) -> Column:
        sums = np.array([self.weigh(features) for features in turns]) + self.wording[BIAS]
        return np.where([bool(features) for features in turns], logistic(sums), 0.0)

    def scores(self, turns: Sequence[set[str]], surroundings: Surroundings) -> Column:
        """For each turn, the chance that it is at or beside one that a summary would cite."""
        first = self.first_pass(turns)
        sums = np.full(len(turns), self.context[BIAS])
        for name, column in surroundings.columns(first).items():
            sums += self.context[name] * column
        return logistic(sums) * (first > 0)


def with_spoken_findings(
    scene: Scene, by_rule: list[Finding], models: Mapping[str, Model] | None = None
) -> list[Finding]:
    """Add the turns that the model picks, and doubt those of the rules' findings that it scores low."""
    features = turn_features(scene.remarks)
    surroundings = Surroundings([remark.lower for remark in scene.remarks])
    places = {remark.passage.id: place for place, remark in enumerate(scene.remarks)}
    found = [one for one in by_rule if one.kind not in _CUES]
    for kind, model in (models or trained()).items():
        scores = (model.scores(features, surroundings) / model.threshold).tolist()
        checked = [_checked(one, scores[places[one.passages[0]]]) for one in by_rule if one.kind == kind]
        taken = {places[one.passages[0]] for one in checked if one.confidence >= CONFIDENT}
        found += checked + list(_picked(scene, kind, model, scores, taken))
    return sorted(found, key=lambda one: places[one.passages[0]])


def _checked(finding: Finding, score: float) -> Finding:
    """Lower a finding's confidence unless the model bears it out: in speech, "I'll" is mostly chatter."""
    if finding.kind == "decision":
        stands = finding.confidence >= _PLAINLY_STATED or score >= 0.5
    else:
        stands = bool(finding.due or cue("speech.afterwards").search(lowered(finding.text)) or score >= 0.25)
    return finding if stands else replace(finding, confidence=min(finding.confidence, _UNSUPPORTED))


def _picked(scene: Scene, kind: str, model: Model, scores: list[float], taken: set[int]) -> Iterator[Finding]:
    """A finding for each high-scoring turn that can be quoted. It cites those nearby that cannot."""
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


@cache
def _vocabulary() -> frozenset[str]:
    return (listed("words.function") | listed("speech.vocabulary")) - _FILLERS


def wording(words: Sequence[str]) -> set[str]:
    """Words and pairs of words, with every word outside the vocabulary reduced to `_` or `#`."""
    known, numbers = _vocabulary(), grouped("words.numbers")
    shapes = [
        word if word in known else "#" if word in numbers or word[0].isdigit() else "_"
        for word in words
        if word not in _FILLERS
    ]
    return {*shapes, *map(" ".join, pairwise(["^", *shapes]))}


def turn_features(remarks: Sequence[Remark]) -> list[set[str]]:
    """The first pass's features of each turn; none for a turn that is too short to state anything."""
    texts = [remark.lower for remark in remarks]
    words = [WORD.findall(text) for text in texts]
    known = _vocabulary() | _FILLERS
    things = [{stem(word) for word in turn if word not in known and len(word) > 2} for turn in words]
    mentions = Counter(thing for turn in things for thing in turn)
    late = Counter(thing for turn in things[int(len(things) * _LATE) :] for thing in turn)
    named = {
        stem(word)
        for one in {remark.speaker for remark in remarks}
        for word in WORD.findall((one or "").lower())
    }
    chair = _chair(remarks, words)
    total, spoken = sum(map(len, words)) or 1, 0
    found: list[set[str]] = []
    for place, remark in enumerate(remarks):
        spoken += len(words[place])
        if len(words[place]) < FEWEST_WORDS:
            found.append(set())
            continue
        role = "chair" if remark.speaker == chair else "member"
        stage = _stage(spoken / total)
        replies = range(place + 1, min(len(remarks), place + 1 + _REPLIES))
        assents = sum(0 < len(words[at]) <= 4 and words[at][0] in _ASSENT for at in replies)
        around = range(max(0, place - _NEARBY), min(len(remarks), place + _NEARBY + 1))
        floor = sum(len(words[at]) for at in around if remarks[at].speaker == remark.speaker)
        recapped = sum(late[thing] > (place >= len(things) * _LATE) for thing in things[place])
        features = wording(words[place]) | {
            f":{role}",
            f":stage {stage}",
            f":{role} stage {stage}",
            f":words {_size(len(words[place]))}",
            f":things {_size(len(things[place]))}",
            f":recurring {_size(sum(mentions[thing] >= 5 for thing in things[place]))}",
            f":recapped {_size(recapped)}",
            f":assents {assents}",
            f":{role} floor {4 * floor // (1 + sum(len(words[at]) for at in around))}",
            f":names {min(2, len(things[place] & named))} {role}",
            f":meeting {_size(total // 500)}",
        }
        if cue("decisions.proposal").search(texts[place]):
            features.add(f":proposal assents {assents}")
        if "?" in texts[place]:
            features.add(f":question {role}")
        found.append(features)
    return found


def _chair(remarks: Sequence[Remark], words: list[list[str]]) -> str | None:
    """Whoever speaks most as the meeting opens and closes."""
    edge = max(5, len(remarks) // 15)
    spoken: Counter[str | None] = Counter()
    for place in (*range(edge), *range(len(remarks) - edge, len(remarks))):
        spoken[remarks[place].speaker] += len(words[place])
    return spoken.most_common(1)[0][0]


def _stage(share: float) -> int:
    """Tenths of the meeting, and finer towards its end, where things are wrapped up."""
    return int(share * 10) if share < _LATE else 8 + int((share - _LATE) * 40)


def _size(count: int) -> int:
    return int(math.log2(count + 1))


def _summed(values: Column, first: int, last: int) -> Column:
    """For each place, the sum of the values from `first` to `last` places away."""
    running = np.concatenate([[0.0], np.cumsum(values)])
    places = np.arange(len(values))
    ends, starts = (np.clip(places + shift, 0, len(values)) for shift in (last + 1, first))
    sums: Column = np.maximum(running[ends] - running[starts], 0.0)
    return sums


@cache
def trained() -> dict[str, Model]:
    """The model for each kind of finding."""
    stored = json.loads(WEIGHTS.read_bytes())["models"]
    return {kind: Model(**parts) for kind, parts in stored.items()}


def logistic(sums: Column) -> Column:
    chances: Column = 1 / (1 + np.exp(-np.clip(sums, -30, 30)))
    return chances
