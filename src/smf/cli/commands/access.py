"""`smf access`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from smf.cli.app import App, json_option
from smf.cli.output import counted, notice, print_json, safe, say, styled, table
from smf.domain.levels import LEVELS

if TYPE_CHECKING:
    from smf.domain.results import Access, Visibility


@click.command("access")
@click.argument("ref", required=False)
@click.option("--level", type=click.Choice(LEVELS), help="Give REF this level.")
@click.option(
    "--reader",
    "readers",
    metavar="NAME",
    multiple=True,
    help="Keep REF for this person or group. Repeatable.",
)
@click.option("--scope", metavar="S", help="Move REF to this scope: shared, project, me or a name.")
@click.option("--person", metavar="NAME", help="List this person, or change their entry.")
@click.option("--clearance", type=click.Choice(LEVELS), help="The highest level that --person may read.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="The groups of --person. Repeatable.")
@click.option(
    "--steward/--no-steward",
    default=None,
    help="Whether --person may forget, undo, rename and reclassify what others wrote.",
)
@click.option("--audience", metavar="NAME", help="A level, or a folder under protected/.")
@click.option("--unix-group", metavar="GROUP", help="The Unix group that may enter --audience.")
@json_option
@click.pass_obj
def command(
    app: App,
    ref: str | None,
    level: str | None,
    readers: tuple[str, ...],
    scope: str | None,
    person: str | None,
    clearance: str | None,
    groups: tuple[str, ...],
    steward: bool | None,
    audience: str | None,
    unix_group: str | None,
    as_json: bool,
) -> None:
    """Show or change who sees what.

    \b
    smf access                                        people and folders
    smf access REF                                    who may read it
    smf access REF --level confidential
    smf access REF --reader alice --reader hr
    smf access --person alice --clearance confidential --group hr
    smf access --person alice --steward
    smf access --audience confidential --unix-group managers
    """
    changes = bool(level or readers or scope is not None)
    if (changes and ref is None) or sum(given is not None for given in (ref, person, audience)) > 1:
        raise click.UsageError("--level, --reader and --scope go with REF; --person and --audience without.")
    if bool(person) != bool(clearance or groups or steward is not None) or bool(audience) != bool(unix_group):
        raise click.UsageError(
            "--person goes with --clearance, --group or --steward, and --audience with --unix-group."
        )
    memory = app.open(create=bool(person or audience))
    if ref is not None:
        seen = (
            memory.set_access(ref, level=level, readers=readers, scope=scope)
            if changes
            else memory.visibility(ref)
        )
        return print_json(seen) if as_json else _print_visibility(seen)
    if person:
        memory.set_person(person, clearance=clearance, groups=groups or None, steward=steward)
    if audience and unix_group:
        memory.set_unix_group(audience, unix_group)
        # The table below cannot show it while the audience has no folder.
        notice(f"The Unix group {safe(unix_group)} may enter {safe(audience)}.")
    return print_json(memory.access()) if as_json else _print_access(memory.access())


def _print_visibility(seen: Visibility) -> None:
    say(styled(seen.ref, bold=True))
    rows = [
        ("readers", ", ".join(seen.readers)) if seen.readers else ("level", seen.level),
        ("scope", seen.scope or "shared"),
        ("people", "anyone" if seen.level == LEVELS[0] else ", ".join(seen.people) or "none who are listed"),
        ("kept in", seen.path),
    ]
    table([(name, safe(value)) for name, value in rows], "  ")
    for drawn in seen.changed[1:]:
        say(f"Changed with it: {safe(drawn)}")
    for note in seen.notes:
        say(safe(note))


def _print_access(access: Access) -> None:
    say(styled("People", bold=True))
    people = (
        (safe(one.name), one.clearance, safe(", ".join(one.groups)), "steward" if one.steward else "")
        for one in access.people
    )
    table(people, "  ")
    say("  Anyone else who reads with --as sees only what is public.")
    say(styled("Folders", bold=True))
    rows = (
        (
            safe(one.path),
            one.mode,
            safe(f"{one.owner}:{one.group}"),
            counted(one.entities, "entity", "entities"),
        )
        for one in access.audiences
    )
    table(rows, "  ")
