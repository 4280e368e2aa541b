"""The whole graph of entities that a reader sees, and the importance and communities that follow from it.

Both are worked out within one circle, which is the entities that have the same readers, so that neither tells
of a hidden thing.
"""

import heapq
import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import TypeVar

from smf.domain.entities import CLAIMED, LINKED, NAMED, Entity
from smf.domain.levels import ALL_SCOPES
from smf.domain.names import name_key
from smf.domain.passages import STATED
from smf.domain.schema import Schema
from smf.index import gardening
from smf.index.gardening import Vertex
from smf.index.graph import target_of
from smf.index.view import View
from smf.upkeep.results import Dangling
from smf.workspace.workspace import Workspace

T = TypeVar("T")
U = TypeVar("U")
Links = dict[int, dict[int, float]]

USED_WITH = "used_with"
_SLICE = 500
# That two things happened in one month, or involve one person, says little about what they are about.
_WEIGHT_BY_ROLE = {"period": 0.1, "who": 0.3}

_MERIT_BY_ROLE = {
    "decision": 1.5,
    "commitment": 0.8,
    "topic": 0.6,
    "reason": 0.5,
    "event": 0.5,
    "period": -3.0,
}
_MERIT_OF_A_NOTE = 1.0
_FOR_LENGTH = 0.15
_FOR_NEIGHBOURS = 0.25

Terms = Mapping[int, Mapping[int, float]]
"""By entity, the weight of each keyword."""
_MOST_ALIKE = 3
_LEAST_LIKENESS = 0.03
_MOST_PER_TERM = 12
_LIKENESS_WEIGHT = 3.0
"""Makes a fair likeness, about a third, count as much as a stated link."""
_SEED = 7


@dataclass(slots=True)
class Network:
    """The entities and their links. Every mapping is keyed by the entities' numbers."""

    entities: dict[int, Entity] = field(default_factory=dict)
    vertices: dict[int, Vertex] = field(default_factory=dict)
    links: Links = field(default_factory=lambda: defaultdict(dict))
    """From both ends, with the greatest confidence of any edge between the two."""
    dangling: dict[int, list[Dangling]] = field(default_factory=lambda: defaultdict(list))
    """The links that a person stated, and that lead nowhere."""
    leftovers: set[int] = field(default_factory=set)
    """The entities with a link that smf made, and that leads nowhere or to a former name."""

    def by_circle(self) -> dict[int, list[int]]:
        members: defaultdict[int, list[int]] = defaultdict(list)
        for number in sorted(self.entities, key=lambda number: self.entities[number].address):
            members[self.vertices[number].circle].append(number)
        return members

    def within_circle(self, number: int) -> dict[int, float]:
        vertices, circle = self.vertices, self.vertices[number].circle
        return {n: w for n, w in self.links[number].items() if n in vertices and vertices[n].circle == circle}


def load_network(workspace: Workspace, scope: str | None = ALL_SCOPES) -> Network:
    """Read it in slices, so that no other thread waits long."""
    network, after = Network(), 0
    targets: dict[str, Entity | None] = {}
    while after := workspace.read(partial(_read_slice, network, targets, after), scope):
        continue
    return network


def each(
    workspace: Workspace,
    items: Sequence[T],
    read: Callable[[View], Callable[[T], U]],
    scope: str | None = ALL_SCOPES,
) -> Iterator[U]:
    """Apply the function that `read` makes for a view to every item, a slice of them in each read."""

    def read_all(part: Sequence[T], view: View) -> list[U]:
        return list(map(read(view), part))

    for start in range(0, len(items), _SLICE):
        yield from workspace.read(partial(read_all, items[start : start + _SLICE]), scope)


def is_mirror(schema: Schema, relation: str, basis: str) -> bool:
    """Whether a link can only be the far end of another's edge. A symmetric one may be made by hand."""
    is_one_way = schema.inverse(relation) != relation or relation == USED_WITH
    return basis == LINKED and schema.is_inverse(relation) and is_one_way


def _read_slice(network: Network, targets: dict[str, Entity | None], after: int, view: View) -> int:
    """Returns the last number read, or 0 at the end. Reading a slice twice changes nothing."""
    number = 0
    for vertex in gardening.vertices(view, after, _SLICE):
        entity, number = vertex.entity, vertex.entity.number
        network.entities[number], network.vertices[number] = entity, vertex
        _read_edges(network, targets, view, entity)
    return number


def _read_edges(network: Network, targets: dict[str, Entity | None], view: View, entity: Entity) -> None:
    network.dangling.pop(entity.number, None)
    for relation, name, basis, origin, confidence in gardening.edges_of(view, entity):
        if name not in targets:
            targets[name] = target_of(view, name)
        target = targets[name]
        mirrors = is_mirror(view.schema, relation, basis)
        if target is None and (mirrors or origin != STATED):
            network.leftovers.add(entity.number)
        elif target is None and (basis == NAMED or not gardening.may_be_hidden(view, name)):
            # A link to what the reader may not see goes unmentioned. A name in a text is simply not found.
            network.dangling[entity.number].append(Dangling(entity.ref, relation, name))
        elif target and target.ref != entity.ref:
            if basis in (CLAIMED, LINKED) and name != name_key(target.ref):
                network.leftovers.add(entity.number)
            # A bare link counts only if it was made by hand, and so mirrors no edge of the target's.
            if basis != LINKED or not gardening.asserts_edge(view, target, entity):
                roles = (view.schema.role_of(end.address.type) or "" for end in (entity, target))
                weight = confidence * min(_WEIGHT_BY_ROLE.get(role, 1.0) for role in roles)
                _join(network.links, entity.number, target.number, weight)


def _join(links: Links, one: int, other: int, weight: float) -> None:
    links[one][other] = links[other][one] = max(weight, links[one].get(other, 0.0))


# --- Importance ---


def importance(network: Network, schema: Schema, members: Sequence[int]) -> dict[int, float]:
    """Score one circle's members from 0 to 1, by their rank in kind, length and links."""
    links = {number: network.within_circle(number) for number in members}
    own = {number: _own_merit(network, schema, number, sum(links[number].values())) for number in members}
    merits = {
        number: round(
            own[number]
            + _FOR_NEIGHBOURS * max((own[other] * w for other, w in links[number].items()), default=0),
            6,
        )
        for number in members
    }
    scores: dict[int, float] = {}
    for _, group in groupby(sorted(members, key=merits.__getitem__), merits.__getitem__):
        tied = list(group)
        scores |= dict.fromkeys(tied, round((len(scores) + len(tied) / 2) / len(members), 2))
    return scores


def _own_merit(network: Network, schema: Schema, number: int, degree: float) -> float:
    entity = network.entities[number]
    merit = _MERIT_BY_ROLE.get(schema.role_of(entity.address.type) or "", 0.0)
    if entity.subtype in ("note", "rule"):
        merit += _MERIT_OF_A_NOTE
    return merit + math.log1p(degree) + _FOR_LENGTH * math.log1p(network.vertices[number].passages)


# --- Communities ---


def with_likeness(links: Links, terms: Terms) -> Links:
    """Also join each entity to the few that share its keywords, since imported texts seldom have links."""
    joined = {number: dict(others) for number, others in links.items()}
    holders: defaultdict[int, list[tuple[float, int]]] = defaultdict(list)
    for number in links:
        for term, weight in terms.get(number, {}).items():
            holders[term].append((weight, number))
    strongest = {
        term: heapq.nlargest(_MOST_PER_TERM, held, key=lambda pair: pair[0])
        for term, held in holders.items()
        if len(held) > 1
    }
    for number in links:
        alike: defaultdict[int, float] = defaultdict(float)
        for term, weight in sorted(terms.get(number, {}).items()):
            for its_weight, other in strongest.get(term, ()):
                if other != number:
                    alike[other] += weight * its_weight
        for other, likeness in heapq.nlargest(_MOST_ALIKE, alike.items(), key=lambda pair: pair[1]):
            if likeness >= _LEAST_LIKENESS:
                weight = max(min(likeness * _LIKENESS_WEIGHT, 1.0), joined[number].get(other, 0.0))
                joined[number][other] = joined[other][number] = weight
    return joined


def partition(links: Links, before: Mapping[int, str]) -> dict[str, list[int]]:
    """Find communities with Leiden, and give each one's members by its name, the most central first.

    `before` has each entity's last community, so that names last from run to run. An island, which is joined
    to nothing, is in none.
    """
    from graspologic_native import leiden

    # By position and not by number, so that a rebuilt index gives the same answer.
    numbers = [number for number in links if links[number]]
    places = {number: place for place, number in enumerate(numbers)}
    edges = sorted(
        (places[a], places[b], weight)
        for a in numbers
        for b, weight in links[a].items()
        if places[a] < places[b]
    )
    if not edges:
        return {}
    labels: dict[str | int, int] = {}
    start = {str(places[n]): labels.setdefault(before.get(n, n), len(labels)) for n in numbers}
    named = [(str(one), str(other), weight) for one, other, weight in edges]
    found = leiden(named, starting_communities=start, iterations=2, seed=_SEED)[1]
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for number in numbers:
        groups[found[str(places[number])]].append(number)
    return _named([_central_first(group, links) for group in groups.values() if len(group) > 1], before)


def _central_first(group: list[int], links: Links) -> list[int]:
    inside = set(group)
    return sorted(group, key=lambda n: -round(sum(w for other, w in links[n].items() if other in inside), 6))


def _named(groups: Sequence[list[int]], before: Mapping[int, str]) -> dict[str, list[int]]:
    """A name goes to the group that holds the most of its former members."""
    overlaps = Counter((place, before[n]) for place, group in enumerate(groups) for n in group if n in before)
    names: dict[int, str] = {}
    taken: set[str] = set()
    for (place, name), _ in overlaps.most_common():
        if place not in names and name not in taken:
            names[place] = name
            taken.add(name)
    return {names.get(place) or f"c-{os.urandom(4).hex()}": group for place, group in enumerate(groups)}
