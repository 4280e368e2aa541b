"""`smf mcp`."""

import gc
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from smf.cli.app import App

F = TypeVar("F", bound=Callable[..., Any])


def server_options(function: F) -> F:
    """What is fixed when the server starts; `smf setup CLIENT` passes the same options on."""
    function = click.option(
        "--allow",
        "folders",
        metavar="DIR",
        multiple=True,
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        help="Let the ingest tool read this folder. Repeatable. [default: none]",
    )(function)
    function = click.option(
        "--scope", metavar="S", help="Save in this scope, and read only it and the shared one."
    )(function)
    return click.option("--read-only", is_flag=True, help="Offer no tool that writes.")(function)


@click.command("mcp")
@server_options
@click.option("--as", "identity", metavar="NAME", help="Act as this person, within their clearance.")
@click.option("--workdir", metavar="DIR", help="Find the project from this folder, if it exists.")
@click.pass_obj
def command(
    app: App,
    folders: tuple[Path, ...],
    scope: str | None,
    read_only: bool,
    identity: str | None,
    workdir: str | None,
) -> None:
    """Serve the memory to an agent: MCP over standard input and output."""
    if None not in (identity, app.identity) and identity != app.identity:
        raise click.UsageError("--as is given twice, with different names.")
    # From here on, whatever a library prints goes to standard error, and only the protocol to the client.
    wire, parent = os.dup(1), os.getppid()
    os.dup2(2, 1)
    # The SDK builds hundreds of classes as it loads; collecting garbage meanwhile only delays the start.
    gc.disable()
    from smf.mcp.grant import Grant
    from smf.mcp.stdio import serve
    from smf.memory import Memory

    gc.freeze()
    gc.enable()
    root = app.root and os.path.abspath(os.path.expanduser(app.root))
    has_project = os.path.isdir(project := os.path.expanduser(workdir or ""))
    if has_project:
        os.chdir(project)
    if root is None and os.environ.get("SMF_ROOT"):
        root = str(Memory.locate())
    reader = app.identity if identity is None else identity

    def open_grant() -> Grant:
        return Grant(
            Memory.open(root, create=not read_only, identity=reader, scope=scope), read_only, folders
        )

    serve(open_grant, wire, parent, seeks_project=not has_project)
