"""LinUCB for one mode of query: what each channel is worth, and whether that pays for its time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from smf.recall.pool import Array

SAMPLES_NEEDED = 15
FEATURES = 5
EXPLORE_EVERY = 8
_EAGER_QUERIES = 45
"""Until a mode has had this many, every query is a sample."""
_CAUTION = 1.0
"""How many standard errors are added to a loss before it is believed."""
_LEAST_DEVIATION = 0.001
_RIDGE = 0.1
_MEMORY = 0.995
"""What is left of the older samples after each new one, so that the learner follows a changing memory."""
_LONGEST_OUTLIER = 3.0
_MOST_SHARE_PRICED = 0.4
"""The losses of all that is skipped may add up to no more than the price of this share of the time."""
_EVERYTHING = 1.0

# The columns of a channel's row. The sums of `x * loss` and of `x * x'` follow them.
_SAMPLES, _WEIGHT, _SECONDS, _WHOLE, _SQUARES, _SKIPPED, _MOMENTS = range(7)
_GRAM = _MOMENTS + FEATURES
_WIDTH = _GRAM + FEATURES**2


@dataclass(frozen=True, slots=True)
class Sample:
    features: Sequence[float]
    """The first is 1."""
    losses: Mapping[str, float]
    seconds: Mapping[str, float]
    whole: float
    """The seconds that the whole search took."""


class Learner:
    def __init__(self, queries: int = 0, channels: str = "", numbers: bytes = b"") -> None:
        """Numbers of another shape, as another version of smf might leave, are dropped."""
        names = channels.split()
        fits = len(numbers) == len(names) * _WIDTH * 8
        self.queries = queries if fits else 0
        self.names = names if fits else []
        self._rows: Array = np.frombuffer(numbers if fits else b"").reshape(-1, _WIDTH).copy()

    def stored(self) -> tuple[int, str, bytes]:
        return self.queries, " ".join(self.names), self._rows.tobytes()

    @property
    def explores(self) -> bool:
        return self.queries % EXPLORE_EVERY == 0

    def wants_sample(self, running: Collection[str]) -> bool:
        known = {
            name for name, row in zip(self.names, self._rows, strict=True) if row[_SAMPLES] >= SAMPLES_NEEDED
        }
        return self.explores or self.queries < _EAGER_QUERIES or not known.issuperset(running)

    def skips(
        self, features: Sequence[float], optional: Collection[str], price: float, budget: float
    ) -> list[str]:
        """`price` is the loss that saving all of the time would be worth; `budget` is in seconds, or 0."""
        ripe = [
            n
            for n, name in enumerate(self.names)
            if name in optional and self._rows[n, _SAMPLES] >= SAMPLES_NEEDED
        ]
        if not ripe:
            return []
        rows = self._rows[ripe]
        losses, seconds, whole = (
            _upper_bounds(rows, np.array(features)),
            rows[:, _SECONDS],
            rows[:, _WHOLE].max(),
        )
        skipped: list[str] = []
        left, risked = whole, 0.0
        for n in np.argsort(losses / np.maximum(seconds, 1e-9), kind="stable").tolist():
            pays = losses[n] < price * seconds[n] / whole and risked + losses[n] <= price * _MOST_SHARE_PRICED
            if (pays and not self.explores) or (0 < budget < left and seconds[n] > 0):
                skipped.append(self.names[ripe[n]])
                left, risked = left - seconds[n], risked + losses[n]
        if self.explores and skipped:
            # Even the budget starves no channel: those that it shuts out take turns.
            skipped.remove(min(skipped, key=lambda name: self._rows[self.names.index(name), _SAMPLES]))
        return skipped

    def count(self, skipped: Collection[str]) -> None:
        self.queries += 1
        self._rows[[self.names.index(name) for name in skipped if name in self.names], _SKIPPED] += 1

    def learn(self, sample: Sample, skipped: Collection[str]) -> None:
        x = np.array(sample.features)
        whole = sample.whole + sum(self._row(name)[_SECONDS] for name in skipped)
        for name, loss in sample.losses.items():
            row = self._row(name)
            row[_SAMPLES] += 1
            row[_WEIGHT] = row[_WEIGHT] * _MEMORY + 1
            row[_SQUARES] = row[_SQUARES] * _MEMORY + loss**2
            row[_MOMENTS:] = row[_MOMENTS:] * _MEMORY + np.append(x * loss, np.outer(x, x))
            # A search that had to load a model, or wait for the processor, counts as no more than a slow one.
            slowdown = max(whole / (_LONGEST_OUTLIER * (row[_WHOLE] or whole)), 1.0)
            for column, seconds in ((_SECONDS, sample.seconds.get(name, 0.0)), (_WHOLE, whole)):
                row[column] += (seconds / slowdown - row[column]) * min(2 / row[_WEIGHT], 1)

    def report(self, name: str) -> tuple[int, float, float, int]:
        """Its samples, its usual milliseconds and loss, and how often it was skipped."""
        row = self._row(name)
        loss = float(row[_MOMENTS] / max(row[_WEIGHT], 1))
        return int(row[_SAMPLES]), round(float(row[_SECONDS]) * 1000, 3), round(loss, 4), int(row[_SKIPPED])

    def _row(self, name: str) -> Array:
        if name not in self.names:
            self.names.append(name)
            self._rows = np.vstack([self._rows, np.zeros(_WIDTH)])
        row: Array = self._rows[self.names.index(name)]
        return row


def _upper_bounds(rows: Array, x: Array) -> Array:
    """Ridge regression's estimate of each loss plus its uncertainty, which is wide for an unusual query."""
    gram = rows[:, _GRAM:].reshape(-1, FEATURES, FEATURES) + _RIDGE * np.eye(FEATURES)
    solved = np.linalg.solve(gram, np.broadcast_to(x[:, None], (len(rows), FEATURES, 1)))[:, :, 0]
    estimates = (solved * rows[:, _MOMENTS:_GRAM]).sum(axis=1)
    variances = rows[:, _SQUARES] / rows[:, _WEIGHT] - (rows[:, _MOMENTS] / rows[:, _WEIGHT]) ** 2
    deviations = np.sqrt(np.maximum(variances, _LEAST_DEVIATION**2))
    novelty = solved @ x
    bounds = np.maximum(estimates, 0) + _CAUTION * deviations * np.sqrt(novelty)
    # Above 1, all of the samples together say less about such a query than one of its own kind would.
    return np.where(novelty > 1, _EVERYTHING, bounds)
