"""As much of the graph around an entity as one picture can show, with the rest counted in groups."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from smf.domain.entities import Entity
from smf.domain.errors import NotFound
from smf.domain.names import name_key
from smf.domain.results import Edge
from smf.index import summaries
from smf.index.graph import Neighbour, neighbours
from smf.index.names import resolve
from smf.index.view import View

_FOLLOWED = 24
"""How many edges of each neighbour are looked at, to find those between two neighbours."""
_HUBS_TRIED = 50


@dataclass(frozen=True, slots=True)
class Vertex:
    ref: str
    title: str
    type: str
    time: str | None
    community: str | None


@dataclass(frozen=True, slots=True)
class Group:
    """The neighbours of one type."""

    type: str
    total: int
    shown: int


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    centre: Vertex
    nodes: tuple[Vertex, ...]
    """Group by group, the newest first."""
    edges: tuple[Edge, ...]
    """From the centre, then between the nodes."""
    groups: tuple[Group, ...]
    communities: dict[str, str]
    """By id, the title of each one's most central member."""


def neighbourhood(
    view: View, ref: str | None, type_name: str | None, words: str, offset: int, limit: int
) -> Neighbourhood:
    """Each type gets a fair share of the places, so that a thousand meetings never crowd out one person."""
    centre = _busiest(view) if ref is None else resolve(view, ref)
    near = [each for each in neighbours(view, centre) if _matches(each, type_name, name_key(words).split())]
    by_type = _by_type(near)
    in_turn = (entity for row in zip_longest(*by_type.values()) for entity in row if entity)
    chosen = {entity.ref for entity in islice(in_turn, offset, offset + limit)}
    shown = {name: [each for each in group if each.ref in chosen] for name, group in by_type.items()}
    entities = [entity for group in shown.values() for entity in group]
    middle, *nodes = (_vertex(view, entity) for entity in (centre, *entities))
    spokes = (each.edge_from(centre) for each in near if each.entity.ref in chosen)
    return Neighbourhood(
        centre=middle,
        nodes=tuple(nodes),
        edges=(*spokes, *_between(view, entities)),
        groups=tuple(Group(name, len(group), len(shown[name])) for name, group in by_type.items()),
        communities={
            name: leader.title
            for name in dict.fromkeys(vertex.community for vertex in (middle, *nodes))
            if name
            for leader in summaries.members(view, name, 1)
        },
    )


def _matches(neighbour: Neighbour, type_name: str | None, words: Sequence[str]) -> bool:
    entity = neighbour.entity
    return type_name in (None, entity.address.type) and all(word in name_key(entity.title) for word in words)


def _by_type(near: Sequence[Neighbour]) -> dict[str, list[Entity]]:
    entities = {each.entity.ref: each.entity for each in near}
    groups: defaultdict[str, list[Entity]] = defaultdict(list)
    for entity in sorted(entities.values(), key=lambda each: each.time or "", reverse=True):
        groups[entity.address.type].append(entity)
    return dict(sorted(groups.items()))


def _between(view: View, entities: Sequence[Entity]) -> Iterator[Edge]:
    refs = {entity.ref for entity in entities}
    joined: set[frozenset[str]] = set()
    for entity in entities:
        for other in neighbours(view, entity, _FOLLOWED):
            if other.entity.ref in refs and (pair := frozenset((entity.ref, other.entity.ref))) not in joined:
                joined.add(pair)
                yield other.edge_from(entity)


def _vertex(view: View, entity: Entity) -> Vertex:
    community = summaries.community_of(view, entity.number)
    return Vertex(entity.ref, entity.title, entity.address.type, entity.time, community)


def _busiest(view: View) -> Entity:
    """Periods are left out: everything is joined to one, which says little."""
    targets = view.db.column(
        f"SELECT target FROM edges JOIN entities e ON e.number = entity WHERE {view.sees()} "
        "GROUP BY target ORDER BY count(DISTINCT entity) DESC, target LIMIT ?",
        _HUBS_TRIED,
    )
    found = [entity for target in targets for entity in view.named(target)] or view.select("1 LIMIT 1")
    if not found:
        raise NotFound("The memory is empty, so it has no graph yet.", "Import something first.")
    roles = ("period", "source")
    return min(found, key=lambda entity: view.schema.role_of(entity.address.type) in roles)
