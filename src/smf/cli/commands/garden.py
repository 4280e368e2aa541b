"""`smf garden`."""

from itertools import groupby
from typing import TYPE_CHECKING

import click

from smf.cli.app import App, json_option
from smf.cli.output import counted, notice, print_json, safe, say, styled

if TYPE_CHECKING:
    from smf.upkeep.results import Gardened

_MOST_LISTED = 10
_HEADINGS = {
    "repair": "Links repaired",
    "merge": "Names merged",
    "duplicate": "Duplicates folded",
    "prune-fact": "Weak facts pruned",
    "prune-edge": "Weak links pruned",
    "learn": "Shortcuts learned",
    "strengthen": "Shortcuts strengthened",
    "fade": "Shortcuts fading",
    "unlearn": "Shortcuts faded away",
}


@click.command("garden")
@click.option("--dry-run", is_flag=True, help="Report what would be done, and change nothing.")
@json_option
@click.pass_obj
def command(app: App, dry_run: bool, as_json: bool) -> None:
    """Tend the memory: repair, merge, prune and summarise.

    It never deletes a source, a decision or a stated link, and is safe beside other writers.
    """
    report = app.open().garden(dry_run=dry_run)
    for line in report.notices:
        notice(safe(line))
    if as_json:
        print_json(report)
        return
    _print_changes(report)
    _print_state(report)
    if dry_run:
        say("This was a dry run: nothing was changed.")


def _print_changes(report: "Gardened") -> None:
    ordered = sorted(report.changes, key=lambda task: list(_HEADINGS).index(task.action))
    for action, group in groupby(ordered, lambda task: task.action):
        tasks = list(group)
        say(styled(f"{_HEADINGS[action]}: {len(tasks):,}", bold=True))
        for task in tasks[:_MOST_LISTED]:
            say("  " + styled(" -> ".join(filter(None, (task.ref, task.other)))))
        if len(tasks) > _MOST_LISTED:
            say("  … and more; --json lists them.")
    counts = {
        "Entities indexed again": report.reindexed,
        "Entities summarised": report.summarised,
        "Communities summed up by the model": report.written,
        "Entities rescored": report.rescored,
        "Records of use dropped": report.collected,
    }
    for heading, count in counts.items():
        if count:
            say(styled(f"{heading}: {count:,}", bold=True))
    if not (report.changes or any(counts.values())):
        say("Nothing needed tending.")


def _print_state(report: "Gardened") -> None:
    zones = ", ".join(f"{count:,} {zone}" for zone, count in report.zones.items())
    communities = counted(report.communities, "community", "communities")
    entities, islands = counted(report.entities, "entity", "entities"), counted(report.islands, "island")
    say(f"{entities}: {zones}. {communities}, {islands}.")
    if report.dangling:
        say(f"Stated links that lead nowhere: {report.dangling:,}. `smf inspect dangling` lists them.")
