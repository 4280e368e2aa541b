"""For each word of the query, the nearest word of the passage: `instrument` finds `clarinet`.

One vector blurs a turn that touches on three things. This is late interaction, on the word vectors that
the embedding model gives anyway.
"""

from typing import ClassVar

import numpy as np

from smf.index.signals import Trait
from smf.index.terms import grammar_words, terms_of
from smf.index.vectors import Vectors
from smf.recall.matching import occurrences
from smf.recall.meaning import has_vectors, reading
from smf.recall.pool import Array, Pool
from smf.recall.search import Channel, Search, Signals


class WordVectors(Channel):
    name = "word-vectors"
    priors: ClassVar = {"match": 1.0, "with_previous": 1.0}
    follows = True

    def applies(self, search: Search) -> bool:
        return search.once(has_vectors)

    def signals(self, search: Search, pool: Pool) -> Signals:
        asked = {word: row for word, row in search.once(reading).words.items() if word not in grammar_words()}
        previous = np.where(pool.has(Trait.ALONE), pool.keys, pool.keys - 1)
        held = Vectors(search.view.db).words_of({*pool.keys.tolist(), *previous.tolist()})
        if not (asked and held):
            return {}
        nearest = _nearest(np.array(list(asked.values())), list(held.values()))
        place = {key: row for row, key in enumerate(held)}
        rows, earlier = (
            np.array([place.get(key, -1) for key in keys.tolist()]) for keys in (pool.keys, previous)
        )
        weights = np.array([_weight(search, word) for word in asked])
        weights /= weights.sum()
        own, joined = nearest[rows] @ weights, np.maximum(nearest[rows], nearest[earlier]) @ weights
        if (rows < 0).all():
            return {}
        found = search.once(occurrences, pool)
        covered = found.coverage(found.counts)
        return {
            "match": _standardised(own, rows >= 0, covered),
            "with_previous": _standardised(joined, rows >= 0, covered),
        }


def _nearest(asked: Array, passages: list[bytes]) -> Array:
    """By passage and word of the query. A last row of zeros stands for a passage without vectors.

    A query word's larger dimensions count three times, which is nearly as good as multiplying floats.
    """
    width, sizes = asked.shape[1], np.abs(asked)
    larger = sizes > sizes.mean(axis=1, keepdims=True)
    signs, masks = (_as_words(np.packbits(bits, axis=1)).T[:, :, None] for bits in (asked > 0, larger))
    size = (width + 7) // 8
    held = _as_words(np.frombuffer(b"".join(passages), np.uint8).reshape(-1, size))
    differing = np.ascontiguousarray(held.T)[:, None, :] ^ signs
    distances = np.bitwise_count(differing).sum(axis=0, dtype=np.int16)
    distances += 2 * np.bitwise_count(differing & masks).sum(axis=0, dtype=np.int16)
    starts = np.cumsum([0, *(len(passage) // size for passage in passages[:-1])])
    closest = np.minimum.reduceat(distances, starts, axis=1).T
    return np.vstack([1 - 2 * closest / (width + 2 * larger.sum(axis=1)), np.zeros(len(asked))])


def _as_words(packed: Array) -> Array:
    """Rows of bits, 64 at a time where their length allows."""
    return packed if packed.shape[-1] % 8 else np.ascontiguousarray(packed).view(np.uint64)


def _weight(search: Search, word: str) -> float:
    term = next(iter(terms_of(word)), word)
    return search.lexicon.rarity(term) * search.query.terms.get(term, 1.0)


def _standardised(scores: Array, embedded: Array, covered: Array) -> Array:
    """A passage that waits for the model is judged by how much of the query its words cover."""
    known = scores[embedded]
    return np.where(embedded, (scores - known.mean()) / (3 * max(known.std(), 0.03)), covered)
