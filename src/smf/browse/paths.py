"""Walking the graph outwards from an entity, and finding a way between two."""

from smf.domain.entities import Entity
from smf.domain.errors import BadInput
from smf.domain.results import Edge, Listed, Route, Walk
from smf.index.graph import neighbours
from smf.index.names import resolve
from smf.index.view import View

MOST_ENTITIES = 200
"""What a walk returns unless told otherwise, and so the most edges that it follows from any one entity."""
_LONGEST_PATH = 12

_Trail = dict[str, tuple[Entity, Edge | None]]


def walk(view: View, ref: str, depth: int, limit: int, relation: str | None) -> Walk:
    if depth < 1 or limit < 1:
        raise BadInput("A walk's depth and limit must be at least 1.")
    relation = relation and view.schema.resolve_relation(relation)
    start = resolve(view, ref)
    view.quoted.add(start.address)
    reached = {start.ref: start}
    edges: dict[tuple[str, str, str], Edge] = {}
    frontier, truncated = [start], False
    while frontier and depth and not truncated:
        following = []
        for entity in frontier:
            near = neighbours(view, entity, limit + 1, relation)
            for neighbour in near:
                other = neighbour.entity.ref
                if other not in reached and len(reached) <= limit:
                    reached[other] = neighbour.entity
                    following.append(neighbour.entity)
                if other not in reached:
                    truncated = True
                elif (other, view.schema.inverse(neighbour.relation), entity.ref) not in edges:
                    edges[entity.ref, neighbour.relation, other] = neighbour.edge_from(entity)
            if truncated := truncated or len(near) > limit:
                break
        frontier, depth = following, depth - 1
    listed = tuple(Listed(ref, each.title, each.subtype, each.time) for ref, each in reached.items())
    return Walk(start.ref, listed[1:], tuple(edges.values()), truncated)


def path(view: View, source_ref: str, target_ref: str) -> Route:
    """Searches from both ends, always widening the smaller side."""
    source, target = resolve(view, source_ref), resolve(view, target_ref)
    trails: list[_Trail] = [{source.ref: (source, None)}, {target.ref: (target, None)}]
    frontiers = [[source], [target]]
    for _ in range(_LONGEST_PATH + 1):
        if met := next((e.ref for e in frontiers[0] + frontiers[1] if all(e.ref in t for t in trails)), None):
            edges = [
                *reversed(_back(trails[0], met)),
                *(_turned(view, e, trails[1]) for e in _back(trails[1], met)),
            ]
            return Route((source.ref, *(edge.target for edge in edges)), tuple(edges))
        side = len(frontiers[1]) < len(frontiers[0])
        frontiers[side] = _widen(view, frontiers[side], trails[side], trails[not side])
    return Route((), ())


def _widen(view: View, frontier: list[Entity], trail: _Trail, goals: _Trail) -> list[Entity]:
    """It stops where it meets the other side, so that the rest of a wide frontier is never read."""
    following = []
    for entity in frontier:
        for neighbour in neighbours(view, entity):
            if neighbour.entity.ref not in trail:
                trail[neighbour.entity.ref] = (neighbour.entity, neighbour.edge_from(entity))
                following.append(neighbour.entity)
                if neighbour.entity.ref in goals:
                    return [neighbour.entity]
    return following


def _back(trail: _Trail, ref: str) -> list[Edge]:
    edges = []
    while edge := trail[ref][1]:
        edges.append(edge)
        ref = edge.source
    return edges


def _turned(view: View, edge: Edge, trail: _Trail) -> Edge:
    relation, title = view.schema.inverse(edge.relation), trail[edge.source][0].title
    return Edge(edge.target, relation, edge.source, title, edge.origin, edge.confidence)
