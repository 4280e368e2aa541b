"""The next hop: what the first results name by its title."""

from collections.abc import Sequence
from typing import ClassVar

from smf.index.terms import words_of
from smf.index.view import Located
from smf.recall.naming import named_in_query, titles_in
from smf.recall.packing import readable
from smf.recall.pool import Pool
from smf.recall.search import Channel, Search, Signals
from smf.recall.standing import Standing, standing_for_entities

_FOLLOWED, _TURNS_FOLLOWED = 4, 2


class Mentions(Channel):
    name = "mentions"
    priors: ClassVar = {"by_best": 2.0, "by_named": 2.0}
    evidence = ("by_best",)
    follows = True

    def propose(self, search: Search) -> Sequence[int]:
        return search.once(_hops)[0].proposals()

    def signals(self, search: Search, pool: Pool) -> Signals:
        by_best, by_named = search.once(_hops)
        return {"by_best": by_best.over(pool), "by_named": by_named.over(pool)}


def mentioned_by(search: Search, located: Located) -> dict[int, float]:
    found = titles_in(search, words_of(readable(located.passage.text, search.query.terms)))
    return {entity: sureness for entity, sureness in found.items() if entity != located.entity.number}


def _hops(search: Search) -> tuple[Standing, Standing]:
    named = search.once(named_in_query)
    by_best: dict[int, float] = {}
    by_named: dict[int, float] = {}
    for place, leader in enumerate(search.leaders[:_FOLLOWED]):
        if place >= _TURNS_FOLLOWED and leader.located.passage.speaker:
            continue
        lead = (leader.chance / search.leaders[0].chance) ** 0.25
        for entity, sureness in search.once(mentioned_by, leader.located).items():
            if entity not in named:
                by_best[entity] = max(by_best.get(entity, 0), sureness * lead)
                asked = named.get(leader.located.entity.number, 0)
                by_named[entity] = max(by_named.get(entity, 0), sureness * asked)
    return standing_for_entities(search, by_best), standing_for_entities(search, by_named)
