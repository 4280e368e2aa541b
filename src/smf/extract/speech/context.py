"""What the model's second pass sees: the first pass's scores around a turn, and how the talk moves."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from smf.extract.cues import cue
from smf.extract.words import stems

Column = NDArray[np.float64]

_MOVES = (
    "deciding", "recapping", "choosing", "intending", "hedging", "asking",
    "concluding", "denying", "adjourning", "presenting", "assigning", "oneself",
)  # fmt: skip
_WINDOWS = {"before": (-2, -1), "after": (1, 2), "earlier": (-6, -3), "later": (3, 6), "around": (-20, 20)}
_RECURRING = 4
_ABSENCE = 20


class Exchange:
    """The turns of one meeting. What they are about is counted, and never learned."""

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


def _summed(values: Column, first: int, last: int) -> Column:
    """For each place, the sum of the values from `first` to `last` places away."""
    running = np.concatenate([[0.0], np.cumsum(values)])
    places = np.arange(len(values))
    ends, starts = (np.clip(places + shift, 0, len(values)) for shift in (last + 1, first))
    sums: Column = np.maximum(running[ends] - running[starts], 0.0)
    return sums
