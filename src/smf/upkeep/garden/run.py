"""`smf garden` from end to end, and its schedule."""

from collections import Counter
from functools import partial

from smf.upkeep import network as networks
from smf.upkeep.check import verify_index
from smf.upkeep.garden import duplicates, garbage, pruning, repairs, shortcuts, synthesis, writing
from smf.upkeep.garden.plot import Plot
from smf.upkeep.results import ZONES, Gardened
from smf.upkeep.schedule import garden_lock, note_run
from smf.upkeep.settings import tuning_of
from smf.upkeep.strength import day_number
from smf.upkeep.zones import Zones
from smf.workspace import derived
from smf.workspace.workspace import Workspace


def garden(workspace: Workspace, *, dry_run: bool) -> Gardened:
    """Two gardeners take turns."""
    with workspace.alone():
        plot = Plot(workspace, tuning_of(workspace.store.settings), day_number(workspace.clock()), dry_run)
    with garden_lock(workspace):
        report = _tend(plot)
        if not dry_run:
            note_run(workspace)
        return report


def _tend(plot: Plot) -> Gardened:
    workspace = plot.workspace
    refreshed = derived.reindex(workspace)
    workspace.with_index(partial(verify_index, workspace.index))
    network, changed = networks.load(workspace), synthesis.unsummarised(plot)
    leftovers = (network.entities[number] for number in sorted(network.leftovers))
    changes = [
        *repairs.repair(plot, list(dict.fromkeys((*changed, *leftovers)))),
        *duplicates.merge_names(plot, changed),
        *duplicates.fold_statements(plot, changed),
        *pruning.prune(plot),
        *shortcuts.learn_and_fade(plot),
    ]
    if changes and not plot.dry_run:
        network = networks.load(workspace)
    made = synthesis.synthesise(plot, network)
    written, notices = writing.write_summaries(plot)
    zones = Counter(
        networks.each(workspace, list(network.entities.values()), lambda view: Zones(workspace, view).zone)
    )
    return Gardened(
        dry_run=plot.dry_run,
        changes=tuple(changes),
        reindexed=refreshed.indexed + refreshed.removed if workspace.identity is None else 0,
        summarised=made.summarised,
        written=written,
        rescored=made.rescored,
        communities=made.communities,
        islands=made.islands,
        entities=len(network.entities),
        zones={zone: zones[zone] for zone in ZONES},
        collected=garbage.collect(plot),
        dangling=sum(map(len, network.dangling.values())),
        notices=tuple(notices),
    )
