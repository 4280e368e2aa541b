"""`smf garden` from end to end, and its schedule."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from smf.domain.entities import Entity
from smf.domain.errors import StorageError
from smf.domain.levels import ALL_SCOPES
from smf.domain.passages import digest
from smf.domain.strength import day_number, faded
from smf.index import summaries
from smf.index.traces import PAIR_HALF_LIFE
from smf.index.view import Located, View
from smf.ingest.enrich.calling import ReplyCache, calling, chains_of
from smf.ingest.enrich.clearance import capped
from smf.models.llm.faults import Unusable
from smf.store.files import storage_errors
from smf.store.lock import Lock
from smf.store.private import Notebook
from smf.store.tuning import tuning_of
from smf.upkeep import gists
from smf.upkeep.check import verify_index
from smf.upkeep.gists import Gist, Summariser, summary_passages, written_key, written_summary
from smf.upkeep.network import Network, Terms, each, importance, load_network, partition, with_likeness
from smf.upkeep.results import ZONES, Gardened
from smf.upkeep.tidying import GardenRun, fold_statements, learn_and_fade, merge_names, prune, repair_links
from smf.upkeep.zones import Zones
from smf.workspace import derived
from smf.workspace.workspace import Workspace

Place = tuple[int, float, str | None, int, int]
"""A row of `places` without its entity: circle, importance, community, standing and size."""
_RECIPE = "1"
"""Change it whenever the same entities would be placed otherwise."""
_SUMMARISED_AT_ONCE = 100

_MOST_COMMUNITIES = 30
_LEAST_PASSAGES = 3

_FAINTEST_PAIR = 0.1
# An entity may be missing only because another branch is checked out.
_GRACE_DAYS = 30
_PAIR = "who = ? AND entity = ? AND passage = ? AND other_entity = ? AND other_passage = ?"


def garden(workspace: Workspace, *, dry_run: bool) -> Gardened:
    """Two gardeners take turns."""
    with workspace.alone():
        run = GardenRun(
            workspace, tuning_of(workspace.store.settings), day_number(workspace.clock()), dry_run
        )
    with garden_lock(workspace):
        report = _tend(run)
        if not dry_run:
            note_run(workspace)
        return report


def _tend(run: GardenRun) -> Gardened:
    workspace = run.workspace
    refreshed = derived.reindex(workspace)
    workspace.with_index(partial(verify_index, workspace.index))
    network, changed = load_network(workspace), unsummarised(run)
    leftovers = (network.entities[number] for number in sorted(network.leftovers))
    changes = [
        *repair_links(run, list(dict.fromkeys((*changed, *leftovers)))),
        *merge_names(run, changed),
        *fold_statements(run, changed),
        *prune(run),
        *learn_and_fade(run),
    ]
    if changes and not run.dry_run:
        network = load_network(workspace)
    made = synthesise(run, network)
    written, notices = write_summaries(run)
    zones = Counter(
        each(workspace, list(network.entities.values()), lambda view: Zones(workspace, view).zone)
    )
    return Gardened(
        dry_run=run.dry_run,
        changes=tuple(changes),
        reindexed=refreshed.indexed + refreshed.removed if workspace.identity is None else 0,
        summarised=made.summarised,
        written=written,
        rescored=made.rescored,
        communities=made.communities,
        islands=made.islands,
        entities=len(network.entities),
        zones={zone: zones[zone] for zone in ZONES},
        collected=collect(run),
        dangling=sum(map(len, network.dangling.values())),
        notices=tuple(notices),
    )


def claim_if_due(workspace: Workspace) -> bool:
    """The first call only starts the clock, so a server changes nothing as it starts.

    A run that fails is tried again after a whole interval, not every minute.
    """
    with workspace.alone():
        hours = tuning_of(workspace.store.settings).garden_hours
    if not hours or workspace.index.is_stand_in:
        return False
    with storage_errors("keep the gardener's schedule"), Lock(f"{workspace.index.home}/schedule.lock").hold():
        last = _notebook(workspace).read(_name(workspace)).get("day")
        # A clock that was set back counts as time gone by, or the gardener would wait for it to catch up.
        is_due = isinstance(last, float) and abs(day_number(workspace.clock()) - last) * 24 >= hours
        if is_due or not isinstance(last, float):
            note_run(workspace)
        return is_due


def note_run(workspace: Workspace) -> None:
    with storage_errors("keep the gardener's schedule"):
        _notebook(workspace).write(_name(workspace), {"day": day_number(workspace.clock())})


@contextmanager
def garden_lock(workspace: Workspace) -> Iterator[None]:
    with storage_errors("garden"), Lock(f"{workspace.index.home}/garden.lock").hold():
        yield


def _notebook(workspace: Workspace) -> Notebook:
    return Notebook(f"{workspace.index.home}/garden")


def _name(workspace: Workspace) -> str:
    """A run under a name or in a fixed scope tends only a part, so it has a schedule of its own."""
    return digest("garden", workspace.identity or "", workspace.fixed_scope or "")


@dataclass(slots=True)
class Synthesis:
    summarised: int = 0
    rescored: int = 0
    communities: int = 0
    islands: int = 0


def unsummarised(run: GardenRun) -> list[Entity]:
    """Those that are new or have changed since the last run."""
    clauses = "NOT EXISTS (SELECT 1 FROM gists WHERE entity = e.number) ORDER BY e.number"
    return run.workspace.read(lambda view: view.select(clauses), ALL_SCOPES)


def synthesise(run: GardenRun, network: Network) -> Synthesis:
    changed = [entity for entity in unsummarised(run) if entity.number in network.entities]
    fresh = _summarise(run, network, changed)
    done = Synthesis(summarised=len(changed))
    for members in network.by_circle().values():
        rescored, places = _place(run, network, members, fresh)
        done.rescored += rescored
        done.communities += len({place[2] for place in places} - {None})
        done.islands += sum(place[2] is None for place in places)
    return done


def _summarise(run: GardenRun, network: Network, entities: Sequence[Entity]) -> Terms:
    """Returns the keywords that a dry run could not store."""
    index, unstored = run.workspace.index, dict[int, Mapping[int, float]]()

    def store(made: Mapping[int, Gist]) -> None:
        for number, gist in made.items():
            if _is_unchanged(run, network, number):
                gists.store(index.db, number, gist)

    rarities: gists.Rarities = {}
    for start in range(0, len(entities), _SUMMARISED_AT_ONCE):
        part = entities[start : start + _SUMMARISED_AT_ONCE]
        found = each(run.workspace, part, lambda view: Summariser(view, rarities).gist)
        made = {entity.number: gist for entity, gist in zip(part, found, strict=True)}
        run.write_index(partial(store, made))
        unstored |= {number: gist.terms for number, gist in made.items() if run.dry_run}
    return unstored


def _is_unchanged(run: GardenRun, network: Network, number: int) -> bool:
    stamp = run.workspace.index.db.value("SELECT stamp FROM entities WHERE number = ?", number)
    return bool(stamp == network.stamps[number])


def _place(run: GardenRun, network: Network, members: list[int], fresh: Terms) -> tuple[int, list[Place]]:
    """One circle. If none of its entities has changed, it stays as it is."""
    workspace, first = run.workspace, network.entities[members[0]]
    circle = digest("circle", first.address.audience, first.level, first.scope or "")
    shape = digest(_RECIPE, *(f"{number}:{network.stamps[number]}" for number in members))
    select = "SELECT circle, importance, community, standing, size FROM places WHERE entity = ?"
    rows = each(workspace, members, lambda view: lambda number: view.db.rows(select, number))
    held: dict[int, Place] = {number: row[0] for number, row in zip(members, rows, strict=True) if row}
    if len(held) == len(members) and workspace.read(lambda view: view.db.state(circle)) == shape:
        return 0, list(held.values())
    places = _worked_out(run, network, members, circle, fresh)

    def store() -> None:
        db = workspace.index.db
        db.run_many(
            "INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?, ?, ?)",
            ((n, *p) for n, p in places.items() if p != held.get(n)),
        )
        db.set_state(circle, shape)

    run.write_index(store)
    _remember(run, circle, {network.entities[n].id: place[2] for n, place in places.items() if place[2]})
    return sum(place[:3] != held.get(n, ())[:3] for n, place in places.items()), list(places.values())


def _worked_out(
    run: GardenRun, network: Network, members: list[int], circle: str, fresh: Terms
) -> dict[int, Place]:
    workspace = run.workspace
    # A decision or a name has too few words to be compared by, and its links say where it belongs.
    compared = [number for number in members if network.passages[number] or not network.within_circle(number)]
    stored = each(workspace, compared, lambda view: partial(gists.stored_terms, view))
    terms = {number: fresh.get(number, held) for number, held in zip(compared, stored, strict=True)}
    with workspace.alone():
        names = dict(
            workspace.index.usage.rows("SELECT entity, community FROM members WHERE circle = ?", circle)
        )
    before = {number: name for number in members if (name := names.get(network.entities[number].id))}
    links = with_likeness({number: network.within_circle(number) for number in members}, terms)
    groups = partition(links, before)
    placed: dict[int, tuple[str | None, int, int]] = {
        n: (name, standing, len(group)) for name, group in groups.items() for standing, n in enumerate(group)
    }
    scores = importance(network, workspace.store.schema, members)
    island: tuple[str | None, int, int] = (None, 0, 1)
    return {n: (network.circles[n], scores[n], *placed.get(n, island)) for n in members}


def _remember(run: GardenRun, circle: str, names: Mapping[str, str]) -> None:
    """Beside the index, so that communities keep their names through a rebuild."""
    usage = run.workspace.index.usage
    if not run.dry_run and (names or usage.exists()):
        with run.workspace.alone(), usage.transaction():
            usage.run("DELETE FROM members WHERE circle = ?", circle)
            usage.run_many(
                "INSERT INTO members VALUES (?, ?, ?)", ((circle, *name) for name in names.items())
            )


def write_summaries(run: GardenRun) -> tuple[int, list[str]]:
    """How many were written, and what went wrong. The extractive summaries stand in any case."""
    workspace, count = run.workspace, 0
    if run.dry_run or (chains := chains_of(workspace)) is None or not (ceilings := chains.ceilings("strong")):
        return 0, []
    try:
        with calling(workspace, chains) as router:
            from smf.ingest.enrich import sentences

            cache, gate = ReplyCache(workspace), workspace.gate
            for passages in workspace.read(lambda view: _unwritten(capped(view, ceilings[0])), ALL_SCOPES):
                sent = sentences.fitting(passages, chains.prompt_tokens)
                try:
                    cited, _ = sentences.summarise(router, passages[0].entity.title, sent)
                except Unusable:
                    continue
                kept = [(gate.cover(text), refs) for text, refs in cited if not gate.sensitive(text)]
                cache.put(written_key(passages), json.dumps(kept, ensure_ascii=False))
                count += bool(kept)
    except StorageError as error:
        return count, [f"Some summaries are only extractive: {error.message}"]
    return count, []


def _unwritten(view: View) -> list[list[Located]]:
    found = (summary_passages(view, name) for name in summaries.largest(view, _MOST_COMMUNITIES))
    return [each for each in found if len(each) >= _LEAST_PASSAGES and written_summary(view, each) is None]


def collect(run: GardenRun) -> int:
    workspace, usage = run.workspace, run.workspace.index.usage
    gone = workspace.read(lambda view: _gone(view, run.today), ALL_SCOPES)
    with workspace.alone():
        rows = usage.rows("SELECT * FROM pairs")
        faint = [
            row[:5] for row in rows if faded(row[5], run.today - row[6], PAIR_HALF_LIFE) < _FAINTEST_PAIR
        ]
        if not run.dry_run:
            usage.strike(gone)
        if faint and not run.dry_run:
            with usage.transaction():
                usage.run_many(f"DELETE FROM pairs WHERE {_PAIR}", faint)
    run.write_index(
        lambda: workspace.index.db.run_many(
            "DELETE FROM places WHERE entity NOT IN (SELECT number FROM entities)", [()]
        )
    )
    # The count would tell someone who reads under a name of others' use, and of what they may not see.
    return len(gone) + len(faint) // 2 if workspace.identity is None else 0


def _gone(view: View, today: float) -> list[str]:
    usage = view.index.usage
    recent = {row[0] for row in usage.rows("SELECT entity FROM traces WHERE last > ?", today - _GRACE_DAYS)}
    return [
        name
        for name in usage.entities() - recent
        if not view.db.value("SELECT 1 FROM entities WHERE id = ?", name)
    ]
