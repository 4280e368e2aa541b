"""Finding the people and topics that may be one and the same."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from smf.domain.entities import Entity
from smf.domain.names import MERGED, QUEUED, likeness, numbers_in, words_of
from smf.index.view import View
from smf.knowledge.merging import DISTINCT

if TYPE_CHECKING:
    from smf.models.runtime import Embedder

_BLOCK_LETTERS = 3
_LARGEST_BLOCK = 200
_MOST_EMBEDDED = 2_000
_NEAR_IN_MEANING = 0.8


class Lookalike(NamedTuple):
    lesser: Entity
    """The one with the shorter name, which a merge would absorb."""
    greater: Entity
    likeness: float


def lookalikes(view: View, embedder: "Embedder | None") -> list[Lookalike]:
    found: dict[tuple[Entity, Entity], float] = {}
    for role in ("who", "topic"):
        folder = view.schema.find_folder(role)
        entities = view.of_type(folder) if folder else []
        # Two people's names can be near in meaning without being near each other.
        if embedder and role == "topic" and 1 < len(entities) <= _MOST_EMBEDDED:
            found.update(_by_meaning(entities, embedder))
        spelt = {pair: likeness(pair[0].title, pair[1].title) for pair in _sharing_letters(entities)}
        found.update({pair: score for pair, score in spelt.items() if score >= QUEUED})
    pairs = (
        (sorted(pair, key=lambda entity: (len(entity.title), entity.ref)), found[pair]) for pair in found
    )
    return [
        Lookalike(one, other, round(score, 2)) for (one, other), score in pairs if _is_open(view, one, other)
    ]


def _sharing_letters(entities: list[Entity]) -> set[tuple[Entity, Entity]]:
    blocks: defaultdict[str, list[Entity]] = defaultdict(list)
    for entity in entities:
        for start in {word[:_BLOCK_LETTERS] for word in words_of(entity.title)}:
            blocks[start].append(entity)
    return {
        pair for block in blocks.values() if len(block) <= _LARGEST_BLOCK for pair in combinations(block, 2)
    }


def _by_meaning(
    entities: list[Entity], embedder: "Embedder"
) -> Iterator[tuple[tuple[Entity, Entity], float]]:
    import numpy as np

    vectors = np.array(
        [read.vector for read in embedder.read_passages([entity.title for entity in entities])]
    )
    similarities = np.triu(vectors @ vectors.T, 1)
    for row, column in np.argwhere(similarities >= _NEAR_IN_MEANING):
        one, other = entities[row], entities[column]
        if numbers_in(one.title) == numbers_in(other.title):
            yield (one, other), min(float(similarities[row, column]), MERGED - 0.01)


def _is_open(view: View, one: Entity, other: Entity) -> bool:
    if (one.level, one.scope, one.address.audience) != (other.level, other.scope, other.address.audience):
        return False
    return not any(
        b.id in view.node(a).meta.fields.get(DISTINCT, ()) for a, b in ((one, other), (other, one))
    )
