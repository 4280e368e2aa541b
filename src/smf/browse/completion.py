"""Finishing the word that someone is still typing."""

from collections import Counter

from smf.index.names import speakers_called
from smf.index.terms import grammar_words, is_unspaced, terms_of, words_of
from smf.index.view import View
from smf.index.words import Lexicon

_SHORTEST = 2
_LONGEST_ENDING = 5
"""A term is a stem, so what is typed may already be this much longer than it."""
_PASSAGES_READ = 30


def completed(view: View, query: str) -> str:
    """Unchanged if its last word is finished, is known as it is, or begins none that the reader sees."""
    word = next(reversed(words_of(query)), "")
    if len(word) < _SHORTEST or not query.endswith(word) or is_unspaced(word) or word.isdigit():
        return query
    typed, lexicon = word.casefold(), Lexicon(view.index.words, view.circles)
    if typed in grammar_words() or any(map(lexicon.frequency, terms_of(word))):
        return query
    if view.named(word) or speakers_called(view, {typed}):
        return query
    stems = [typed[:-cut] for cut in range(1, _LONGEST_ENDING + 1) if len(typed) - cut > _SHORTEST]
    for terms in (lexicon.starting(typed), *([stem] for stem in stems)):
        passages = view.passages(lexicon.search(dict.fromkeys(terms, 1.0), _PASSAGES_READ)).values()
        said = (each.casefold() for located in passages for each in words_of(located.passage.text))
        for whole, _ in Counter(each for each in said if each.startswith(typed)).most_common(1):
            return query + whole[len(typed) :]
    return query
