"""What the model of spoken meetings sees of a turn: its wording and its place in the exchange."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from smf.extract.cues import cue, grouped, listed
from smf.extract.scene import Remark
from smf.extract.words import WORD, stem

FEWEST_WORDS = 4
_FILLERS = frozenset({"uh", "um", "er", "erm", "mm", "hmm", "ah", "oh"})
_ASSENT = frozenset({"yeah", "yes", "okay", "ok", "yep", "right", "alright", "sure", "mm", "good", "kay"})
_REPLIES = 3
_NEARBY = 6
_LATE = 0.8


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
    """One set for each turn, empty when the turn is too short to state anything."""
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
