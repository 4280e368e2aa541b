"""The query's vector, and what lies nearest to it."""

from smf.index.nearest import Nearest
from smf.index.vectors import Vectors
from smf.models.protocols import Embedder, Reading
from smf.recall.aside import Aside
from smf.recall.pool import Array
from smf.recall.search import Search


def has_vectors(search: Search) -> bool:
    """False too while the index holds another model's."""
    embedder = search.models.embedder
    return embedder is not None and Vectors(search.view.db).model == embedder.identity


def begin(search: Search) -> tuple[Nearest, Aside[Reading]]:
    """The model and the scan need no database, so they run while the other channels search."""
    embedder, near = _embedder(search), Nearest(search.view.db, search.limits, search.depth)

    def work() -> Reading:
        read = embedder.read_query(search.query.meaning)
        near.scan(read.vector)
        return read

    return near, Aside(work)


def reading(search: Search) -> Reading:
    return search.once(begin)[1].result()


def nearest(search: Search) -> list[int]:
    """Passages and captions together."""
    search.once(reading)
    return search.once(begin)[0].keys()


def closeness(search: Search, cosines: Array) -> Array:
    """0 where the model's texts begin to be related and 1 at identity, so that weights suit any model."""
    related = _embedder(search).related
    return (cosines - related) / (1 - related)


def _embedder(search: Search) -> Embedder:
    assert search.models.embedder, "a channel asks has_vectors first"
    return search.models.embedder
