"""The channels that use the gardener's summaries of sources and of communities."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import ClassVar

from smf.domain.entities import Entity
from smf.index import summaries
from smf.index.retrieval import latest_sources_within
from smf.index.terms import terms_of
from smf.recall.entities import named_in_query
from smf.recall.pool import Pool
from smf.recall.query import SUMMARISATION, data_file
from smf.recall.search import Channel, Search, Signals

_MOST_SOURCES = 10
_MOST_PROPOSED = 20

_COMMUNITIES_FOLLOWED = 2


class Summaries(Channel):
    """The passages that sum up a source, a period or the whole memory, for a question that asks for that."""

    name = "summaries"
    priors: ClassVar = {"overview": 16.0}
    evidence = decisive = ("overview",)

    def applies(self, search: Search) -> bool:
        query = search.query
        is_asked = query.mode.name == SUMMARISATION and not query.people and not query.phrases
        return is_asked and summaries.exist(search.view) and bool(search.once(_overview))

    def propose(self, search: Search) -> Sequence[int]:
        return search.once(_overview)

    def signals(self, search: Search, pool: Pool) -> Signals:
        places = enumerate(search.once(_overview))
        return {"overview": pool.spread({key: 1 - place / (2.5 * _MOST_PROPOSED) for place, key in places})}


def _overview(search: Search) -> list[int]:
    """The keys of the summary that is asked for. A question with a subject of its own gets none."""
    view = search.view
    entities = filter(None, map(view.entity, search.once(named_in_query)))
    named = [entity for entity in entities if entity.address.type == view.schema.find_folder("source")]
    titles = {term for entity in named for term in terms_of(entity.title)}
    if set(search.query.subject) - titles - _words_for_wholes():
        return []
    if named or search.query.period or search.limits.entities is not None or search.limits.days is not None:
        return summaries.of_several(view, (entity.number for entity in _sources(search, named)))[
            :_MOST_PROPOSED
        ]
    if len(few := _sources(search, [])) < _MOST_SOURCES:
        return summaries.of_several(view, (entity.number for entity in few))[:_MOST_PROPOSED]
    largest = summaries.largest(view, _MOST_SOURCES)
    return summaries.interleaved(summaries.of_community(view, each) for each in largest)[:_MOST_PROPOSED]


def _sources(search: Search, named: list[Entity]) -> list[Entity]:
    """The latest sources that fit both the query and the caller's filters."""
    period = search.query.period
    limits = search.limits.narrowed(
        entities=[entity.number for entity in named] or None,
        days=[(first.toordinal(), last.toordinal()) for first, last in period.spans] if period else None,
    )
    return latest_sources_within(search.view, limits, _MOST_SOURCES)


@cache
def _words_for_wholes() -> frozenset[str]:
    return frozenset(terms_of(data_file("wording.toml")["wholes"]))


class Communities(Channel):
    """The summaries of the communities that match the query, or that hold its best results."""

    name = "communities"
    priors: ClassVar = {"member": 0.5, "summary": 1.0}
    evidence = ("summary",)
    follows = True

    def applies(self, search: Search) -> bool:
        return summaries.exist(search.view)

    def propose(self, search: Search) -> Sequence[int]:
        return list(search.once(_community_passages))

    def signals(self, search: Search, pool: Pool) -> Signals:
        scores = search.once(_community_scores)
        entities = {
            number: scores.get(summaries.community_of(search.view, number) or "", 0.0)
            for number in set(pool.entities.tolist())
        }
        return {
            "member": pool.spread(entities, pool.entities),
            "summary": pool.spread(search.once(_community_passages)),
        }


def _community_scores(search: Search) -> dict[str, float]:
    """Half for the match of a community's summary, and half for the chance that it holds the answer."""
    terms = {term: search.lexicon.rarity(term) for term in search.query.subject}
    scores = defaultdict(
        float, {name: match / 2 for name, match in summaries.search(search.view, terms).items()}
    )
    for leader in search.leaders:
        if community := summaries.community_of(search.view, leader.located.entity.number):
            scores[community] += leader.chance / 2
    return scores


def _community_passages(search: Search) -> dict[int, float]:
    scores = search.once(_community_scores)
    best = sorted(scores, key=lambda name: (-scores[name], name))[:_COMMUNITIES_FOLLOWED]
    return {key: scores[name] for name in best for key in summaries.of_community(search.view, name)}
