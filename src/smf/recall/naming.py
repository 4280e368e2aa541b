"""Find the entities whose titles a text spells out."""

from collections.abc import Sequence

from smf.index.names import bearers, beginning_titles
from smf.index.rows import LONGEST_PHRASE
from smf.index.terms import grammar_words, terms_of
from smf.recall.search import Search

_LONGEST_UNCAPITALISED = 3
_MOST_WORDS = 300


def titles_in(search: Search, words: Sequence[str], *, any_case: bool = False) -> dict[int, float]:
    """By entity: from 0 to 1, how surely the words mean it. Of overlapping titles the longest wins."""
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
        for end in range(
            start + 1 + (plain or lowered[start] in grammar), min(start + longest, len(words)) + 1
        ):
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
    """A title such as `Film` or `New York` turns up in many texts that are not about it."""
    lexicon = search.lexicon
    return min(sum(map(lexicon.rarity, terms_of(phrase))) / (1.5 * lexicon.rarity_of(1)), 1.0) ** 2
