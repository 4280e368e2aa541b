"""The channels that match the query's words: in a passage, around it, in its source, and as a phrase."""

from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np

from smf.index.terms import terms_of
from smf.recall.matching import Occurrences, occurrences, vocabulary
from smf.recall.pool import FAR, NEAR, WIDE, Array, Pool
from smf.recall.search import Channel, Search, Signals

_PAIR_DISTANCE = 3


class Words(Channel):
    """The query's words in the passage itself."""

    name = "words"
    priors: ClassVar = {
        "match": 1.5,
        "coverage": 0.5,
        "complete": 1.5,
        "pairs": 1.0,
        "variants": 1.0,
        "first": 0.3,
    }
    evidence = ("match", "variants")

    def propose(self, search: Search) -> Sequence[int]:
        return list(search.lexicon.search(search.once(vocabulary).searched, search.depth, search.limits))

    def signals(self, search: Search, pool: Pool) -> Signals:
        found = search.once(occurrences, pool)
        held = np.minimum(found.counts, 1)
        only_variants = np.minimum(found.variant_counts, 1) * (1 - held)
        introduced = held * (found.counts_in(pool.before(FAR)) == 0)
        subject = np.array([weight == 1 for weight in search.query.terms.values()], np.float32)
        return {
            "match": search.by_best("words", found.own),
            "coverage": found.coverage(held),
            "complete": held @ subject == max(subject.sum(), 1),
            "pairs": _pairs(search, found),
            "variants": only_variants @ search.once(vocabulary).variant_weights / max(found.weights.sum(), 1),
            "first": found.coverage(introduced),
        }


def _pairs(search: Search, found: Occurrences) -> Array:
    """Terms that follow each other in the query, and nearly so in the passage."""
    column = {term: number for number, term in enumerate(search.query.terms)}
    row, term, place, (rows, columns) = found.matches
    follows = np.zeros((columns, columns), bool)
    for one, other in pairwise(search.query.sequence):
        if one in column and other in column:
            follows[column[one], column[other]] = True
    paired = follows[term[:-1], term[1:]] & (row[:-1] == row[1:]) & (np.diff(place) <= _PAIR_DISTANCE)
    ends_a_pair = np.zeros((rows, columns), np.float32)
    ends_a_pair[row[1:][paired], term[1:][paired]] = 1
    return np.sqrt(ends_a_pair @ np.ones(columns) / max(follows.sum(), 2))


class Neighbours(Channel):
    """The query's words in the talk around a passage, since a turn seldom makes sense alone."""

    name = "neighbours"
    priors: ClassVar = dict.fromkeys(
        ("near", "wide", "far", "near_coverage", "wide_coverage", "utterance", "before", "after", "question"),
        0.3,
    )
    evidence = ("wide",)

    def signals(self, search: Search, pool: Pool) -> Signals:
        found = search.once(occurrences, pool)
        near, wide = pool.around(NEAR), pool.around(WIDE)
        scored = {
            "near": near,
            "wide": wide,
            "far": pool.around(FAR),
            "utterance": pool.utterance,
            "question": pool.prompt,
        }
        covered = {
            "near_coverage": near,
            "wide_coverage": wide,
            "before": pool.before(60),
            "after": pool.after(60),
        }
        signals = {name: search.by_best(name, found.over(window)) for name, window in scored.items()}
        signals["question"] *= pool.is_reply
        return signals | {name: found.coverage(found.counts_in(window)) for name, window in covered.items()}


class Sources(Channel):
    """The query's words anywhere in a passage's source."""

    name = "sources"
    priors: ClassVar = {"match": 0.3}

    def signals(self, search: Search, pool: Pool) -> Signals:
        return {"match": search.by_best("sources", search.once(occurrences, pool).over(pool.source))}


class Exact(Channel):
    """Identifiers such as `INV-2207` or `lib/io.py`, and phrases in quotation marks."""

    name = "exact"
    priors: ClassVar = {"match": 4.0}
    evidence = decisive = ("match",)

    def applies(self, search: Search) -> bool:
        return bool(search.query.phrases)

    def propose(self, search: Search) -> Sequence[int]:
        scores: dict[int, float] = {}
        for phrase in search.query.phrases:
            scores |= search.lexicon.search(
                search.query.terms, search.depth, search.limits, required=terms_of(phrase)
            )
        return sorted(scores, key=lambda key: -scores[key])

    def signals(self, search: Search, pool: Pool) -> Signals:
        return {"match": np.mean([pool.holding(terms_of(phrase)) for phrase in search.query.phrases], axis=0)}
