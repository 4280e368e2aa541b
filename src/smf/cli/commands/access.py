"""Who sees what, and who did what: `smf access`, `scope` and `audit`."""

from __future__ import annotations

import click

from smf.cli.app import App, Spelling, command, takes
from smf.cli.output import counted, notice, print_json, safe, say, styled, table
from smf.domain.levels import LEVELS
from smf.lazy import lazy_imports

with lazy_imports(__name__):
    from smf.domain.outcomes import Access, Visibility

_MOST_REFS = 2


@command(
    "access",
    takes("set_access", ref=Spelling("[REF]", is_optional=True), readers="--reader"),
    takes(
        "set_person",
        name=Spelling("--person", help="List this person, or change their entry."),
        groups="--group",
    ),
    takes("set_unix_group", audience="--audience", group="--unix-group"),
)
def access(
    app: App,
    ref: str | None,
    level: str | None,
    readers: tuple[str, ...],
    scope: str | None,
    name: str | None,
    clearance: str | None,
    groups: tuple[str, ...] | None,
    steward: bool | None,
    audience: str | None,
    group: str | None,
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
    if (changes and ref is None) or sum(given is not None for given in (ref, name, audience)) > 1:
        raise click.UsageError("--level, --reader and --scope go with REF; --person and --audience without.")
    if bool(name) != bool(clearance or groups or steward is not None) or bool(audience) != bool(group):
        raise click.UsageError(
            "--person goes with --clearance, --group or --steward, and --audience with --unix-group."
        )
    memory = app.open(create=bool(name or audience))
    if ref is not None:
        seen = (
            memory.set_access(ref, level=level, readers=readers, scope=scope)
            if changes
            else memory.visibility(ref)
        )
        return print_json(seen) if as_json else _print_visibility(seen)
    if name:
        memory.set_person(name, clearance=clearance, groups=groups, steward=steward)
    if audience and group:
        memory.set_unix_group(audience, group)
        # The table below cannot show it while the audience has no folder.
        notice(f"The Unix group {safe(group)} may enter {safe(audience)}.")
    return print_json(memory.access()) if as_json else _print_access(memory.access())


@command("scope")
@click.option("--retire", metavar="SCOPE", help="Keep this scope out of every search that does not name it.")
@click.option("--restore", metavar="SCOPE", help="Bring a retired scope back.")
def scopes(app: App, retire: str | None, restore: str | None, as_json: bool) -> None:
    """List the scopes, or retire one, as after a change of job."""
    memory = app.open()
    if retire is not None:
        memory.retire_scope(retire)
    if restore is not None:
        memory.restore_scope(restore)
    found = memory.scopes()
    if as_json:
        print_json({"scopes": found})
        return
    table(
        (
            safe(scope.name),
            counted(scope.entities, "entity", "entities"),
            "retired" if scope.retired else "searched here" if scope.current else "",
        )
        for scope in found
    )


@command("audit", takes("audit", ref="[REF]", limit="-n --limit"))
def audit(app: App, ref: str | None, limit: int, as_json: bool) -> None:
    """List who wrote and deleted what on this machine, newest first."""
    entries = app.open().audit(ref, limit=limit)
    if as_json:
        print_json({"entries": entries})
        return
    rows = []
    for entry in entries:
        what = list(entry.refs[:_MOST_REFS])
        if more := len(entry.refs[_MOST_REFS:]):
            what.append(f"{more:,} more")
        if entry.removed:
            what.append(f"{entry.removed:,} removed")
        cells = (entry.at[:19].replace("T", " "), entry.by, entry.action, ", ".join(what))
        rows.append([safe(cell) for cell in cells])
    table(rows)
    if not rows:
        say("Nothing has been written on this machine.")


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


COMMANDS = (access, scopes, audit)
