"""Telling when an assistant's reply only gives back what the memory had been told."""

from collections import Counter
from collections.abc import Collection

from smf.domain.statements import Statement
from smf.domain.times import instant
from smf.index import statements
from smf.index.rows import word_terms
from smf.index.terms import grammar_words, hash_of, terms_of
from smf.index.view import Located, View
from smf.recall.packing import readable

_MOST_PER_TERM = 30
_CONSIDERED = 5
_MOST_OWN_TERMS = 4


def echoed(view: View, reply: Located, asked: Collection[str]) -> Statement | None:
    """An earlier statement that the reply holds word for word, with next to nothing of its own."""
    passage = reply.passage
    text = readable(passage.text, asked)
    said = _content(text)
    terms = word_terms(text, "") & set(map(hash_of, asked))
    near = Counter(number for term in terms for number in statements.with_term(view, term, _MOST_PER_TERM))
    for statement in statements.numbered(view, (number for number, _ in near.most_common(_CONSIDERED))):
        known = _content(statement.text)
        earlier = not passage.time or statement.moment <= instant(passage.time)
        repeats = len(known) > 1 and known <= said and len(said - known) <= _MOST_OWN_TERMS
        if repeats and earlier and reply.ref not in statement.evidence:
            return statement
    return None


def _content(text: str) -> set[str]:
    return set(terms_of(text)) - set(grammar_words())
