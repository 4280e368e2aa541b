"""How near a passage, and the talk around it, is to the query in meaning."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from smf.index.keys import PASSAGES, kind_of
from smf.index.vectors import Vectors
from smf.recall.channels.neighbours import FAR, NEAR, WIDE
from smf.recall.matching import occurrences
from smf.recall.meaning import begin, closeness, has_vectors, nearest, reading
from smf.recall.pool import Array, Pool
from smf.recall.search import Channel, Search, Signals

_SCALE = 2.0


class PassageVectors(Channel):
    name = "vectors"
    priors: ClassVar = {
        "match": 2.0,
        "related": 0.3,
        **dict.fromkeys(("near", "wide", "far", "best_near", "question"), 0.3),
    }
    evidence = ("related",)

    def applies(self, search: Search) -> bool:
        return search.once(has_vectors) and bool(search.once(begin))

    def propose(self, search: Search) -> Sequence[int]:
        return [key for key in search.once(nearest) if kind_of(key) == PASSAGES]

    def signals(self, search: Search, pool: Pool) -> Signals:
        own, embedded = search.once(similarity, pool)
        if not embedded.any():
            return {}
        own, weight = own * _SCALE, np.sqrt(pool.words.clip(1))
        windows = {
            "near": pool.around(NEAR),
            "wide": pool.around(WIDE),
            "far": pool.around(FAR),
            "question": pool.prompt,
        }
        signals = {name: w.total(own * weight) / w.total(weight).clip(1) for name, w in windows.items()}
        signals["question"] = (signals["question"] + _SCALE / 4).clip(0) * pool.is_reply
        bounds = np.column_stack(pool.around(NEAR)).ravel()
        best_near = np.maximum.reduceat(np.append(own, 0), bounds)[::2]
        return signals | {"match": own, "related": own.clip(0) * embedded, "best_near": best_near}


def similarity(search: Search, pool: Pool) -> tuple[Array, Array]:
    """Each row's closeness, and whether it has a vector. One that still waits is judged by its words."""
    query = search.once(reading).vector
    cuts = np.flatnonzero(np.diff(pool.keys) != 1)
    spans = zip(
        pool.keys[np.append(0, cuts + 1)].tolist(), pool.keys[np.append(cuts, -1)].tolist(), strict=True
    )
    keys, cosines = Vectors(search.view.db).cosines(spans, query)
    own, embedded = np.zeros(len(pool)), np.zeros(len(pool), bool)
    rows = np.searchsorted(pool.keys, keys)
    own[rows], embedded[rows] = closeness(search, cosines), True
    if embedded.any() and not embedded.all():
        found = search.once(occurrences, pool)
        usual, best = own[rows].mean(), max(own[rows].max(), 0.4)
        own = np.where(embedded, own, usual + (best - usual) * found.coverage(found.counts))
    return own, embedded
