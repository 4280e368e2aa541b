"""How near in meaning a fact or an entity is, folded into the passages that it cites."""

from collections.abc import Sequence
from typing import ClassVar

from smf.index.keys import PASSAGES, kind_of
from smf.index.vectors import Vectors
from smf.recall.meaning import closeness, has_vectors, nearest, reading
from smf.recall.pool import Pool
from smf.recall.search import Channel, Search, Signals
from smf.recall.standing import MOST_CAPTIONS, Standing, standing_for


class CaptionVectors(Channel):
    name = "fact-vectors"
    priors: ClassVar = {"match": 1.0}
    evidence = ("match",)

    def applies(self, search: Search) -> bool:
        return search.once(has_vectors)

    def propose(self, search: Search) -> Sequence[int]:
        return search.once(_related).proposals()

    def signals(self, search: Search, pool: Pool) -> Signals:
        return {"match": search.once(_related).over(pool)}


def _related(search: Search) -> Standing:
    captions = [key for key in search.once(nearest) if kind_of(key) != PASSAGES][:MOST_CAPTIONS]
    keys, cosines = Vectors(search.view.db).cosines_of(captions, search.once(reading).vector)
    scores = zip(keys.tolist(), closeness(search, cosines).tolist(), strict=True)
    return standing_for(search, {key: score for key, score in scores if score > 0})
