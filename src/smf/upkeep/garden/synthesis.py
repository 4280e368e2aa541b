"""Bringing the summary tree, importance and communities up to date. All of it goes into the index alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from smf.domain.entities import Entity
from smf.domain.levels import ALL_SCOPES
from smf.domain.passages import digest
from smf.upkeep import communities, gists
from smf.upkeep.garden.plot import Plot
from smf.upkeep.gists import Gist, Summariser
from smf.upkeep.importance import importance
from smf.upkeep.network import Network, each

Place = tuple[int, float, str | None, int, int]
"""A row of `places` without its entity: circle, importance, community, standing and size."""

_RECIPE = "1"
"""Change it whenever the same entities would be placed otherwise."""
_SUMMARISED_AT_ONCE = 100


@dataclass(slots=True)
class Synthesis:
    summarised: int = 0
    rescored: int = 0
    communities: int = 0
    islands: int = 0


def unsummarised(plot: Plot) -> list[Entity]:
    """Those that are new or have changed since the last run."""
    clauses = "NOT EXISTS (SELECT 1 FROM gists WHERE entity = e.number) ORDER BY e.number"
    return plot.workspace.read(lambda view: view.select(clauses), ALL_SCOPES)


def synthesise(plot: Plot, network: Network) -> Synthesis:
    changed = [entity for entity in unsummarised(plot) if entity.number in network.entities]
    fresh = _summarise(plot, network, changed)
    done = Synthesis(summarised=len(changed))
    for members in network.by_circle().values():
        rescored, places = _place(plot, network, members, fresh)
        done.rescored += rescored
        done.communities += len({place[2] for place in places} - {None})
        done.islands += sum(place[2] is None for place in places)
    return done


def _summarise(plot: Plot, network: Network, entities: Sequence[Entity]) -> communities.Terms:
    """Returns the keywords that a dry run could not store."""
    index, unstored = plot.workspace.index, dict[int, Mapping[int, float]]()

    def store(made: Mapping[int, Gist]) -> None:
        for number, gist in made.items():
            if _is_unchanged(plot, network, number):
                gists.store(index.db, number, gist)

    rarities: gists.Rarities = {}
    for start in range(0, len(entities), _SUMMARISED_AT_ONCE):
        part = entities[start : start + _SUMMARISED_AT_ONCE]
        found = each(plot.workspace, part, lambda view: Summariser(view, rarities).gist)
        made = {entity.number: gist for entity, gist in zip(part, found, strict=True)}
        plot.write_index(partial(store, made))
        unstored |= {number: gist.terms for number, gist in made.items() if plot.dry_run}
    return unstored


def _is_unchanged(plot: Plot, network: Network, number: int) -> bool:
    stamp = plot.workspace.index.db.value("SELECT stamp FROM entities WHERE number = ?", number)
    return bool(stamp == network.stamps[number])


def _place(
    plot: Plot, network: Network, members: list[int], fresh: communities.Terms
) -> tuple[int, list[Place]]:
    """One circle. If none of its entities has changed, it stays as it is."""
    workspace, first = plot.workspace, network.entities[members[0]]
    circle = digest("circle", first.address.audience, first.level, first.scope or "")
    shape = digest(_RECIPE, *(f"{number}:{network.stamps[number]}" for number in members))
    select = "SELECT circle, importance, community, standing, size FROM places WHERE entity = ?"
    rows = each(workspace, members, lambda view: lambda number: view.db.rows(select, number))
    held: dict[int, Place] = {number: row[0] for number, row in zip(members, rows, strict=True) if row}
    if len(held) == len(members) and workspace.read(lambda view: view.db.state(circle)) == shape:
        return 0, list(held.values())
    places = _worked_out(plot, network, members, circle, fresh)

    def store() -> None:
        db = workspace.index.db
        db.run_many(
            "INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?, ?, ?)",
            ((n, *p) for n, p in places.items() if p != held.get(n)),
        )
        db.set_state(circle, shape)

    plot.write_index(store)
    _remember(plot, circle, {network.entities[n].id: place[2] for n, place in places.items() if place[2]})
    return sum(place[:3] != held.get(n, ())[:3] for n, place in places.items()), list(places.values())


def _worked_out(
    plot: Plot, network: Network, members: list[int], circle: str, fresh: communities.Terms
) -> dict[int, Place]:
    workspace = plot.workspace
    # A decision or a name has too few words to be compared by, and its links say where it belongs.
    compared = [number for number in members if network.passages[number] or not network.within_circle(number)]
    stored = each(workspace, compared, lambda view: partial(gists.stored_terms, view))
    terms = {number: fresh.get(number, held) for number, held in zip(compared, stored, strict=True)}
    with workspace.alone():
        names = dict(
            workspace.index.usage.rows("SELECT entity, community FROM members WHERE circle = ?", circle)
        )
    before = {number: name for number in members if (name := names.get(network.entities[number].id))}
    links = communities.with_likeness({number: network.within_circle(number) for number in members}, terms)
    groups = communities.partition(links, before)
    placed: dict[int, tuple[str | None, int, int]] = {
        n: (name, standing, len(group)) for name, group in groups.items() for standing, n in enumerate(group)
    }
    scores = importance(network, workspace.store.schema, members)
    island: tuple[str | None, int, int] = (None, 0, 1)
    return {n: (network.circles[n], scores[n], *placed.get(n, island)) for n in members}


def _remember(plot: Plot, circle: str, names: Mapping[str, str]) -> None:
    """Beside the index, so that communities keep their names through a rebuild."""
    usage = plot.workspace.index.usage
    if not plot.dry_run and (names or usage.exists()):
        with plot.workspace.alone(), usage.transaction():
            usage.run("DELETE FROM members WHERE circle = ?", circle)
            usage.run_many(
                "INSERT INTO members VALUES (?, ?, ?)", ((circle, *name) for name in names.items())
            )
