"""Where something just saved stands, and what is like it, so that its author can say what it replaces."""

from dataclasses import replace

from smf.browse import receipts
from smf.browse.decisions import status_of
from smf.browse.standing import Standings
from smf.domain.results import Hit, Remembered
from smf.index import statements
from smf.index.terms import grammar_words, terms_of
from smf.index.view import View
from smf.index.words import Lexicon
from smf.recall.marking import marked, meant
from smf.recall.packing import readable

_MOST_SIMILAR = 3
_MOST_TERMS = 24
_CONSIDERED = 20
_LEAST_SHARE = 0.2
_FEW_PASSAGES = 5


def placed(view: View, saved: Remembered) -> Remembered:
    """With its level and its status, where its author may read it."""
    if (statement := statements.find(view, saved.ref)) is None:
        return saved
    status = status_of(statement, Standings(view).of(statement))
    return replace(saved, status=status, level=statement.entity.level)


def similar(view: View, ref: str) -> tuple[Hit, ...]:
    """By shared words alone, so that saving loads no model."""
    saved = statements.find(view, ref)
    own = receipts.located_evidence(view, saved) if saved else []
    if saved is None or not own:
        return ()
    lexicon = Lexicon(view.index.words, view.circles)
    terms = set(terms_of(saved.text[:2_000])) - set(grammar_words())
    terms = set(sorted(terms, key=lambda term: (-lexicon.rarity(term), term))[:_MOST_TERMS])
    scores = lexicon.search(dict.fromkeys(terms, 1.0), _CONSIDERED)
    best = sorted(set(scores) - {own[0].key}, key=lambda key: -scores[key])[:_CONSIDERED]
    standings, hits = Standings(view), []
    related = [relation.other for relation in standings.relations(saved)]
    judged = {each.key: each for other in related for each in receipts.located_evidence(view, other)[:1]}
    whole, alike = sum(map(lexicon.rarity, terms)) or 1, []
    for key, located in (view.candidates(best) | judged).items():
        shared = terms.intersection(terms_of(readable(located.passage.text, terms)))
        share = sum(map(lexicon.rarity, shared)) / whole
        # The author is the judge, so one uncommon word in common is enough to show.
        telling = any(lexicon.frequency(term) <= _FEW_PASSAGES for term in shared)
        if key in judged or telling or share >= _LEAST_SHARE:
            alike.append((round(share + (key in judged), 3), located))
    for score, located in sorted(alike, key=lambda pair: -pair[0]):
        if located.key in judged or located.entity.subtype == "note" or statements.citing(view, located):
            view.quote([located])
            hits.append(
                marked(standings, receipts.hit_of(located, score), meant(standings, located, terms)[1])
            )
        if len(hits) == _MOST_SIMILAR:
            break
    return tuple(hits)
