"""Leiden over one circle's entities, with each community keeping its name from run to run."""

import heapq
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from smf.upkeep.network import Links

Terms = Mapping[int, Mapping[int, float]]
"""By entity, the weight of each keyword."""

_MOST_ALIKE = 3
_LEAST_LIKENESS = 0.03
_MOST_PER_TERM = 12
_LIKENESS_WEIGHT = 3.0
"""Makes a fair likeness, about a third, count as much as a stated link."""
_SEED = 7


def with_likeness(links: Links, terms: Terms) -> Links:
    """Imported texts seldom link to each other, so each is also joined to the few that share its keywords."""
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
                alike[other] += weight * its_weight * (other != number)
        for other, likeness in heapq.nlargest(_MOST_ALIKE, alike.items(), key=lambda pair: pair[1]):
            if likeness >= _LEAST_LIKENESS:
                weight = max(min(likeness * _LIKENESS_WEIGHT, 1.0), joined[number].get(other, 0.0))
                joined[number][other] = joined[other][number] = weight
    return joined


def partition(links: Links, before: Mapping[int, str]) -> dict[str, list[int]]:
    """Each community's members, the most central first. An island, which is joined to nothing, is in none."""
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
