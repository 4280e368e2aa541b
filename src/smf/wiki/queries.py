"""Answering a saved query from words alone, so that every machine compiles the same lines.

Recall also weighs models, use and today's date, none of which two clones share.
"""

import math
from collections import Counter
from collections.abc import Iterator

from smf.browse.decisions import IN_FORCE
from smf.browse.standing import Standings
from smf.domain.names import one_line
from smf.index.terms import grammar_words, terms_of, terms_of_word, words_of
from smf.index.view import Located
from smf.index.words import Lexicon
from smf.recall.packing import excerpt
from smf.wiki.summaries import plain

_CANDIDATES = 2_000
_SHARE_OF_THE_BEST = 0.5
_EXCERPT_TOKENS = 100


def answers(standings: Standings, query: str) -> Iterator[tuple[str, str]]:
    """The text and reference of each passage that still holds: the best match first, then the newest."""
    view = standings.view
    words = [word for word in words_of(query) if word.lower() not in grammar_words()] or words_of(query)
    terms = {term for word in words for term in terms_of_word(word)}
    lexicon = Lexicon(view.index.words, view.circles)
    found = list(view.passages(lexicon.search(dict.fromkeys(terms, 1.0), _CANDIDATES)).values())
    held = {one.key: terms.intersection(terms_of(f"{one.entity.title} {one.passage.text}")) for one in found}
    counts = Counter(term for matched in held.values() for term in matched)
    scores = {key: math.fsum(math.log(1 + len(found) / counts[t]) for t in held[key]) for key in held}
    least = _SHARE_OF_THE_BEST * max(scores.values(), default=0)
    said: set[str] = set()
    for one in sorted(found, key=lambda one: (scores[one.key], _time(one), one.ref), reverse=True):
        if not scores[one.key] or scores[one.key] < least:
            return
        if one.passage.text not in said and _holds(standings, one):
            said.add(one.passage.text)
            yield _line(one, words), one.ref


def _holds(standings: Standings, located: Located) -> bool:
    statuses = (standing.status for _, standing in standings.of_passage(located))
    return not located.passage.superseded and all(status in IN_FORCE for status in statuses)


def _time(located: Located) -> str:
    return located.passage.time or located.entity.time or ""


def _line(located: Located, words: list[str]) -> str:
    text = " ".join(plain(line.lstrip("#")) for line in located.passage.text.split("\n"))
    receipt = " ".join(filter(None, (_time(located)[:10], located.passage.speaker)))
    return f"{receipt}: " * bool(receipt) + one_line(excerpt(text, _EXCERPT_TOKENS, words), 1_000)
