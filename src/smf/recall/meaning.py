"""The query's vector, and what lies nearest to it."""

from smf.index.nearest import nearest as nearest_to
from smf.index.vectors import Vectors
from smf.models.protocols import Embedder, Reading
from smf.recall.pool import Array
from smf.recall.search import Search


def has_vectors(search: Search) -> bool:
    """False too while the index holds another model's."""
    embedder = search.models.embedder
    return embedder is not None and Vectors(search.view.db).model == embedder.identity


def reading(search: Search) -> Reading:
    return _embedder(search).read_query(search.query.meaning)


def nearest(search: Search) -> list[int]:
    """Passages and captions together."""
    return nearest_to(search.view.db, search.once(reading).vector, search.limits, search.depth)


def closeness(search: Search, cosines: Array) -> Array:
    """0 where the model's texts begin to be related and 1 at identity, so that weights suit any model."""
    related = _embedder(search).related
    return (cosines - related) / (1 - related)


def _embedder(search: Search) -> Embedder:
    assert search.models.embedder, "a channel asks has_vectors first"
    return search.models.embedder
