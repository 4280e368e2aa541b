"""From captions and entities to the passages that they stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from smf.index.keys import NAME, NAMES, entity_of, key_of, numbers
from smf.index.signals import Trait
from smf.index.terms import terms_of
from smf.recall.matching import vocabulary
from smf.recall.pool import Array, Pool
from smf.recall.search import Search

MOST_CAPTIONS = 12
_MOST_CITED = 4


@dataclass(slots=True)
class Standing:
    """Scores for single passages, by key, and for whole sources, by entity."""

    passages: dict[int, float] = field(default_factory=dict)
    sources: dict[int, float] = field(default_factory=dict)

    def proposals(self) -> list[int]:
        """A source is proposed by its opening."""
        scores = {key_of(entity, 0): score for entity, score in self.sources.items()} | self.passages
        return sorted(scores, key=lambda key: (-scores[key], key))

    def over(self, pool: Pool) -> Array:
        """A day's notes share a source and nothing else, so the source stands for none of them."""
        scores = pool.spread(self.passages)
        if self.sources:
            scores = np.maximum(scores, pool.spread(self.sources, pool.entities) * ~pool.has(Trait.ALONE))
        return scores


def standing_for(search: Search, scores: Mapping[int, float]) -> Standing:
    """`scores` is by the key of a caption. A passage that the reader cannot see is left out."""
    view, standing = search.view, Standing()
    select = f"SELECT key, cites FROM captions WHERE key IN ({numbers(scores)})"
    for key, cites in view.db.rows(select) if scores else ():
        if not cites:
            standing.sources[entity_of(key)] = scores[key]
        for ref in cites.splitlines()[:_MOST_CITED]:
            name, _, passage_id = ref.rpartition("#")
            for holder in [entity.number for entity in view.named(name)] if name else [entity_of(key)]:
                for cited in view.db.column(
                    "SELECT key FROM passages WHERE key >> 24 = ? AND id = ?", holder, passage_id
                ):
                    standing.passages[cited] = max(standing.passages.get(cited, 0), scores[key])
    return standing


def standing_for_entities(search: Search, scores: Mapping[int, float]) -> Standing:
    return standing_for(search, {key_of(entity, NAME): score for entity, score in scores.items()})


def matching_captions(search: Search, kind: str) -> Standing:
    """Scored by how much of the query a caption holds; a name also by how much of it the query holds."""
    known, lexicon = search.once(vocabulary), search.lexicon
    keys = lexicon.search(dict.fromkeys(search.query.subject, 1.0), MOST_CAPTIONS, kind=kind)
    if not keys:
        return Standing()
    # A word may be in a title and in no passage.
    weights = {
        term: float(weight) or lexicon.rarity(term)
        for term, weight in zip(search.query.terms, known.weights, strict=True)
    }
    scores = {}
    for key, text in search.view.db.rows(f"SELECT key, text FROM captions WHERE key IN ({numbers(keys)})"):
        terms = set(terms_of(text))
        shared = terms & weights.keys()
        scores[key] = sum(weights[term] for term in sorted(shared)) / sum(weights.values())
        if kind == NAMES:
            scores[key] = (scores[key] * len(shared) / max(len(terms), 1)) ** 0.5
    return standing_for(search, scores)
