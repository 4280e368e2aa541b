"""The second round's channels that look again at the first round's best results."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from smf.index.names import speakers_called
from smf.index.signals import Trait
from smf.index.terms import grammar_words, terms_of, terms_of_word, words_of
from smf.recall.matching import bm25, occurrences, vocabulary
from smf.recall.packing import readable
from smf.recall.pool import Pool
from smf.recall.search import Channel, Leader, Search, Signals

_LEADERS_READ = 3
_MOST_NAMES, _MOST_LOOKED_UP = 10, 24
_PROPOSED_PER_LEAD = 12
# The capital that opens a sentence is no sign of a name.
_SENTENCE_OPENING = re.compile(r"(?:^|[.!?]\s+)\w+\b(?! [A-Z])")

_BEST_SOURCES, _FROM_EACH_SOURCE = 3, 8

_RERANKED = 30
_LEAD_IN_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class _Lead:
    """One of the best results, with the names in it that are worth searching for."""

    key: int
    strength: float
    names: dict[str, float]
    """The terms of names that the query lacks, and how rare each is."""
    held: frozenset[str]


class Reflector(Channel):
    """Search again for the names in the best results, and for the words that those results lack."""

    name = "reflector"
    priors: ClassVar = {"names": 0.5, "both": 1.0, "leader": 0.0}
    evidence = ("both",)
    follows = True

    def propose(self, search: Search) -> Sequence[int]:
        keys: list[int] = []
        asked = search.once(vocabulary).searched
        for lead in search.once(_leads)[:2]:
            if lead.names:
                rest = {term: weight for term, weight in asked.items() if term not in lead.held}
                keys += search.lexicon.search(
                    dict.fromkeys(lead.names, 0.6) | rest, _PROPOSED_PER_LEAD, search.limits
                )
        return keys

    def signals(self, search: Search, pool: Pool) -> Signals:
        found, leads = search.once(occurrences, pool), search.once(_leads)
        terms = list(dict.fromkeys(term for lead in leads for term in lead.names))
        shared = np.minimum(pool.matches([[term] for term in terms]).counts(), 1)
        signals = {name: np.zeros(len(pool)) for name in self.priors}
        for lead in leads:
            rarity = np.array([lead.names.get(term, 0) for term in terms]) / search.lexicon.rarity_of(1)
            others = (pool.keys != lead.key) * lead.strength
            names = np.tanh(shared @ rarity**2)
            unanswered = found.weights * [term not in lead.held for term in search.query.terms]
            rest = bm25(found.counts, pool.words, unanswered) * 2 / max(found.weights.sum(), 1e-9)
            scores = {"names": names * others, "both": names * np.sqrt(rest) * others}
            scores["leader"] = lead.strength - others
            signals = {name: np.maximum(signals[name], scores[name]) for name in signals}
        return signals


def _leads(search: Search) -> list[_Lead]:
    """The best results to follow up. A spoken turn counts only if it is the best: few lead on by name."""
    best = enumerate(search.leaders[:_LEADERS_READ])
    return [_lead(search, leader) for place, leader in best if not (place and leader.located.passage.speaker)]


def _lead(search: Search, leader: Leader) -> _Lead:
    lexicon, passage = search.lexicon, leader.located.passage
    text = readable(passage.text, search.query.terms)
    words = words_of(_SENTENCE_OPENING.sub(" ", text))
    known = set(terms_of(search.query.text))
    capitalised = [word for word in words if word[0].isupper() and word.lower() not in grammar_words()]
    if passage.speaker and capitalised:
        # People who greet each other are no lead.
        speakers = speakers_called(search.view, map(str.lower, capitalised))
        known.update(terms_of(" ".join(speakers)))
    terms = list(
        dict.fromkeys(term for word in capitalised for term in terms_of_word(word) if term not in known)
    )
    elsewhere = [term for term in terms[:_MOST_LOOKED_UP] if lexicon.frequency(term) > 1]
    names = {term: lexicon.rarity(term) for term in sorted(elsewhere, key=lexicon.frequency)[:_MOST_NAMES]}
    strength = (leader.chance / search.leaders[0].chance) ** 0.5
    return _Lead(leader.located.key, strength, names, frozenset(terms_of(text)))


class TopDown(Channel):
    """Choose the most promising sources, then look for the best passages inside each."""

    name = "top-down"
    priors: ClassVar = {"source": 0.5}
    follows = True

    def propose(self, search: Search) -> Sequence[int]:
        votes, terms = _source_votes(search), search.once(vocabulary).searched
        return [
            key
            for entity in sorted(votes, key=lambda entity: -votes[entity])[:_BEST_SOURCES]
            for key in search.lexicon.search(
                terms, _FROM_EACH_SOURCE, search.limits.narrowed(entities=[entity])
            )
        ]

    def signals(self, search: Search, pool: Pool) -> Signals:
        return {"source": pool.spread(_source_votes(search), pool.entities) ** 0.5}


def _source_votes(search: Search) -> dict[int, float]:
    votes: dict[int, float] = {}
    for leader in search.leaders:
        votes[leader.located.entity.number] = votes.get(leader.located.entity.number, 0) + leader.chance
    return votes


class Spread(Channel):
    """Whether a passage is the best of its source and day, so that a list can draw on many occasions."""

    name = "spread"
    priors: ClassVar = {"repeats": 0.0, "beside_better": 0.0}
    follows = True

    def signals(self, search: Search, pool: Pool) -> Signals:
        """The shortlist is in the first ranker's order."""
        seen: Counter[tuple[int, int]] = Counter()
        better = []
        for occasion in zip(pool.entities.tolist(), pool.days.tolist(), strict=True):
            better.append(seen[occasion])
            seen[occasion] += 1
        beside = np.tril(np.abs(pool.keys[:, None] - pool.keys) == 1).any(axis=1)
        in_company = ~pool.has(Trait.ALONE)
        return {"repeats": np.log1p(better) / 2 * in_company, "beside_better": beside & in_company}


class CrossEncoder(Channel):
    """A second model that reads the query together with each of the best passages. Slow, and optional."""

    name = "cross-encoder"
    priors: ClassVar = {"match": 2.0}
    follows = True

    def applies(self, search: Search) -> bool:
        return search.models.reranker is not None

    def signals(self, search: Search, pool: Pool) -> Signals:
        assert search.models.reranker
        keys, in_talk = pool.keys[:_RERANKED].tolist(), ~pool.has(Trait.ALONE | Trait.WRITTEN)
        held = search.view.passages([*keys, *(key - 1 for key in keys)])
        said = {
            key: f"{one.passage.speaker}: {one.passage.text}" if one.passage.speaker else one.passage.text
            for key, one in held.items()
        }
        texts = [
            f"{said.get(key - 1, '')[-_LEAD_IN_CHARACTERS:] if talk else ''} {said[key]}"
            for key, talk in zip(keys, in_talk, strict=False)
        ]
        odds = search.models.reranker.score(search.query.text, texts)
        scores = np.full(len(pool), np.quantile(odds, 0.25))
        scores[: len(odds)] = odds
        return {"match": (scores - scores.min()) / 10}
