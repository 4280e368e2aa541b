"""Find the entities and facts that a text names or matches, and the passages that they stand for.

A caption is the short text that the index keeps for either: an entity's names, or a fact's wording.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from smf.index.keys import NAME, NAMES, entity_of, key_of
from smf.index.names import bearers, beginning_titles
from smf.index.retrieval import captions, passage_keys
from smf.index.rows import LONGEST_PHRASE
from smf.index.signals import Trait
from smf.index.terms import grammar_words, terms_of
from smf.recall.matching import vocabulary
from smf.recall.pool import Array, Pool
from smf.recall.search import Search

MOST_CAPTIONS = 12
_MOST_CITED = 4

_LONGEST_UNCAPITALISED = 3
_MOST_WORDS = 300


@dataclass(slots=True)
class PassageScores:
    """Scores for single passages, by key, and for whole sources, by entity."""

    passages: dict[int, float] = field(default_factory=dict)
    sources: dict[int, float] = field(default_factory=dict)

    def proposals(self) -> list[int]:
        """Keys of passages, best first. A whole source is proposed by its first passage."""
        scores = {key_of(entity, 0): score for entity, score in self.sources.items()} | self.passages
        return sorted(scores, key=lambda key: (-scores[key], key))

    def over(self, pool: Pool) -> Array:
        """A score for each row. Notes do not take their source's, since a day's notes are unrelated."""
        scores = pool.spread(self.passages)
        if self.sources:
            scores = np.maximum(scores, pool.spread(self.sources, pool.entities) * ~pool.has(Trait.ALONE))
        return scores


def passages_for(search: Search, scores: Mapping[int, float]) -> PassageScores:
    """Pass scores on from captions, by key, to the visible passages that they cite."""
    view, found = search.view, PassageScores()
    for key, _, cites in captions(view, scores):
        if not cites:
            found.sources[entity_of(key)] = scores[key]
        for ref in cites.splitlines()[:_MOST_CITED]:
            name, _, passage_id = ref.rpartition("#")
            for holder in [entity.number for entity in view.named(name)] if name else [entity_of(key)]:
                for cited in passage_keys(view, holder, passage_id):
                    found.passages[cited] = max(found.passages.get(cited, 0), scores[key])
    return found


def passages_for_entities(search: Search, scores: Mapping[int, float]) -> PassageScores:
    return passages_for(search, {key_of(entity, NAME): score for entity, score in scores.items()})


def matching_captions(search: Search, kind: str) -> PassageScores:
    """Score facts or names by how much of the query they hold; a name also by how much of it is asked."""
    known, lexicon = search.once(vocabulary), search.lexicon
    keys = lexicon.search(dict.fromkeys(search.query.subject, 1.0), MOST_CAPTIONS, kind=kind)
    if not keys:
        return PassageScores()
    # A word may be in a title and in no passage.
    weights = {
        term: float(weight) or lexicon.rarity(term)
        for term, weight in zip(search.query.terms, known.weights, strict=True)
    }
    scores = {}
    for key, text, _ in captions(search.view, keys):
        terms = set(terms_of(text))
        shared = terms & weights.keys()
        scores[key] = sum(weights[term] for term in sorted(shared)) / sum(weights.values())
        if kind == NAMES:
            scores[key] = (scores[key] * len(shared) / max(len(terms), 1)) ** 0.5
    return passages_for(search, scores)


def titles_in(search: Search, words: Sequence[str], *, any_case: bool = False) -> dict[int, float]:
    """The entities whose titles the words spell, each with a sureness from 0 to 1. The longest title wins."""
    words = words[:_MOST_WORDS]
    lowered, grammar = [word.lower() for word in words], grammar_words()
    places: dict[str, list[tuple[int, int]]] = {}
    openers = beginning_titles(search.view, set(lowered))
    for start, word in enumerate(words):
        if lowered[start] not in openers:
            continue
        plain = word.islower() and not any_case
        if plain and word in grammar:
            continue
        longest = _LONGEST_UNCAPITALISED if plain else LONGEST_PHRASE
        shortest = 2 if plain or lowered[start] in grammar else 1
        for end in range(start + shortest, min(start + longest, len(words)) + 1):
            places.setdefault(" ".join(lowered[start:end]), []).append((start, end))
    found = bearers(search.view, places) if places else {}
    spans = [span for phrase in found for span in places[phrase]]
    named: dict[int, float] = {}
    for phrase, entities in found.items():
        if any(not any(a <= s and e <= b and b - a > e - s for a, b in spans) for s, e in places[phrase]):
            sureness = _distinctness(search, phrase) / len(entities) ** 0.5
            named |= {entity: max(sureness, named.get(entity, 0)) for entity in entities}
    return named


def named_in_query(search: Search) -> dict[int, float]:
    return titles_in(search, search.query.words, any_case=True)


def _distinctness(search: Search, phrase: str) -> float:
    """From 0 to 1. It is low for a title like `Film`, which turns up in many texts that are not about it."""
    lexicon = search.lexicon
    return min(sum(map(lexicon.rarity, terms_of(phrase))) / (1.5 * lexicon.rarity_of(1)), 1.0) ** 2
