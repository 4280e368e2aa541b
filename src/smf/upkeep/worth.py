"""What each channel was worth to one search, judged by the ranker's own probabilities."""

from collections.abc import Sequence

import numpy as np

from smf.recall.pool import Array
from smf.recall.rounds import Rounds, Scored
from smf.recall.search import Search

_USUAL_TERMS = 4
_USUAL_MATCH = 1.5
"""In rare words."""
_JUDGED_HITS = 10


def features(search: Search) -> list[float]:
    """What is known before any channel runs. The better the words match, the less else matters."""
    query, lexicon = search.query, search.lexicon
    best = max(lexicon.search(dict.fromkeys(query.subject, 1.0), 1).values(), default=0.0)
    length, match = len(query.subject) / _USUAL_TERMS, best / lexicon.rarity_of(1) / _USUAL_MATCH
    return [1.0, min(length, 2) - 1, min(match, 2) - 1, float(bool(query.people)), float(bool(query.period))]


def stage_of(channel: str) -> str:
    """The first vector channel to run pays for embedding the query, so they run or rest together."""
    return "vectors" if channel.endswith("vectors") else channel


def losses(rounds: Rounds, first: Scored, second: Scored, names: Sequence[str]) -> dict[str, float]:
    """For each stage, the chance that the answer is among the first ten hits with it and not without it."""
    if not second.eligible.any():
        return {}
    scores = np.where(second.eligible, second.scores(), -np.inf)
    chances = np.exp(scores - scores.max())
    signals = [*first.names, *second.names[1:]]
    values = np.vstack([first.values, second.values[1:]])
    weights = np.append(second.weights[0] * first.weights, second.weights[1:])
    owned = np.array(names)[:, None] == [stage_of(signal.partition(".")[0]) for signal in signals]
    without = scores - (owned * weights) @ values
    without[_found_only_by(rounds, owned, signals, values)] = -np.inf
    best = np.argsort(-without, axis=1, kind="stable")[:, :_JUDGED_HITS]
    kept = (chances[best] * np.isfinite(np.take_along_axis(without, best, axis=1))).sum(axis=1)
    lost = (np.sort(chances)[-_JUDGED_HITS:].sum() - kept) / chances.sum()
    return dict(zip(names, np.maximum(lost, 0).tolist(), strict=True))


def _found_only_by(rounds: Rounds, owned: Array, signals: list[str], values: Array) -> Array:
    """By channel and passage: whether no other channel gives any evidence for the passage."""
    evidence = {f"{channel.name}.{name}" for channel in rounds.channels for name in channel.evidence}
    supports = (values > 0) & np.array([signal in evidence for signal in signals])[:, None]
    alone: Array = (~owned).astype(np.float32) @ supports == 0
    return alone
