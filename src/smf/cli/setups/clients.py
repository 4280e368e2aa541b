"""`smf setup CLIENT`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from smf.cli.app import App, json_option
from smf.cli.commands.mcp import server_options
from smf.cli.output import counted, print_json, say, styled
from smf.clients.client import Client, Launch, known_clients
from smf.domain.errors import BadInput

if TYPE_CHECKING:
    from smf.clients.connecting import Change


def _command(client: Client, name: str) -> click.Command:
    @click.command(name, help=f"Give {client.title} this memory.", hidden=name != client.name)
    @server_options
    @click.option("--remove", is_flag=True, help="Take smf out of the settings. The memory stays.")
    @click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")
    @json_option
    @click.pass_obj
    def command(app: App, /, **options: Any) -> None:
        _set_up(app, client, **options)

    flags = {}
    if client.project:
        flags["--project"] = "Use the settings of the project in this folder, not your own."
    if client.user_hooks:
        flags["--capture"] = "Also save each conversation in the memory."
        flags["--no-hooks"] = "Add the tools only, and put nothing into a conversation unasked."
    command.params[:0] = [click.Option([flag], is_flag=True, help=text) for flag, text in flags.items()]
    return command


def _set_up(
    app: App,
    client: Client,
    *,
    remove: bool,
    dry_run: bool,
    as_json: bool,
    project: bool = False,
    capture: bool = False,
    no_hooks: bool = False,
    **serving: Any,
) -> None:
    from smf.clients import connecting
    from smf.memory import Memory

    if capture and serving["read_only"]:
        raise BadInput("--capture writes to the memory, and --read-only forbids that.", "Leave one out.")
    folder, root = Path.cwd() if project else None, Memory.locate(app.root)
    launch = Launch(_pinned(app, root, folder), app.identity, portable=project, **serving)
    if remove:
        planned = connecting.disconnect(client, folder)
    else:
        planned = connecting.connect(client, folder, launch, not no_hooks, capture)
    changes = [change for change in planned if change.file.changed]
    if not as_json:
        _print_changes(changes)
    tools = [] if dry_run else _apply(app, changes, None if remove else launch)
    if as_json:
        shown = [{"path": str(c.file.path), "removed": c.removed, "added": c.added} for c in changes]
        report = {"client": client.name, "root": str(root), "changes": shown, "tools": tools}
        print_json({**report, "notes": [] if remove else client.notes(folder), "dry_run": dry_run})
    elif dry_run or remove:
        done = "Nothing was written." if dry_run else f"Removed smf from {client.title}. The memory stays."
        say(done if changes else "There is nothing to change.")
    else:
        say(f"The server starts, and offers {counted(len(tools), 'tool')} on {styled(str(root), bold=True)}.")
        say(f"Restart {client.title} to use it." if changes else "The settings were already right.")
        for note in client.notes(folder):
            say(note)
        if client.user_hooks and not (capture or launch.read_only):
            say("Conversations are not saved; --capture turns that on.")


def _apply(app: App, changes: list["Change"], launch: Launch | None) -> list[str]:
    """Returns the server's tools. A path that cannot hold a memory stops it before any setting changes."""
    from smf.clients.connecting import probe

    if launch:
        app.open(create=not launch.read_only)
    for change in changes:
        change.file.save()
    return probe(launch.server(None), launch.environment()) if launch else []


def _pinned(app: App, root: Path, project: Path | None) -> Path | None:
    """A memory that the client will find by itself is not named, so that each project may have its own."""
    found_unaided = root in (project, project / ".memory") if project else False
    by_default = not (app.root or os.environ.get("SMF_ROOT")) and root == (Path.home() / ".memory").resolve()
    return None if by_default or (found_unaided and root.is_dir()) else root


def _print_changes(changes: list["Change"]) -> None:
    for change in changes:
        say(styled(str(change.file.path), bold=True))
        for line in change.removed:
            say(styled(f"  - {line}", "red"))
        for line in change.added:
            say(styled(f"  + {line}", "green"))


COMMANDS = [
    _command(client, name) for client in known_clients() for name in (client.name, client.alias) if name
]
