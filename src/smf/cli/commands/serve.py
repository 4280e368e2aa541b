"""`smf serve`."""

from __future__ import annotations

import os
import re
import stat
import sys
from typing import TYPE_CHECKING

import click

from smf.cli.app import App, json_option
from smf.cli.output import notice, print_json, safe, say
from smf.domain.errors import BadInput

if TYPE_CHECKING:
    from smf.web.options import Options
    from smf.web.server import Listening


def _host_names(context: click.Context, option: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name, re.ASCII):
            raise click.BadParameter("give a name such as memory.example.com, with no scheme or port.")
    return tuple(name.lower() for name in names)


@click.command("serve")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but a loopback address needs personal tokens."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8737, show_default=True, help="0 picks a free one."
)
@click.option(
    "--allow-host",
    "names",
    metavar="NAME",
    multiple=True,
    callback=_host_names,
    help="A host name that people reach it by, as through a proxy. Repeatable; needs personal tokens.",
)
@click.option(
    "--tokens/--no-tokens",
    default=None,
    help="Admit personal tokens only; or admit everyone on this machine without one. "
    "[default: personal tokens, and the one in the printed address]",
)
@click.option("--read-only", is_flag=True, help="Refuse every write.")
@click.option(
    "--rate",
    metavar="N",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    help="Requests a second for each token.",
)
@click.option(
    "--max-upload",
    metavar="MB",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    help="The largest file that can be imported.",
)
@click.option("--no-open", is_flag=True, help="Do not open the page in a browser.")
@json_option
@click.pass_obj
def command(
    app: App,
    host: str,
    port: int,
    names: tuple[str, ...],
    tokens: bool | None,
    read_only: bool,
    rate: int,
    max_upload: int,
    no_open: bool,
    as_json: bool,
) -> None:
    """Open the memory as a web page, and serve it to a team: a JSON API, and MCP at /mcp.

    The address that it prints carries a token for this run, which acts as you. Scripts read it from --json,
    and send it as `Authorization: Bearer TOKEN`.
    """
    from smf.cli import browser
    from smf.memory import Memory
    from smf.web.options import Options

    options = Options(host, names, tokens, app.identity, read_only, rate, max_upload)
    if app.identity is not None and (options.is_shared or tokens):
        raise BadInput("With tokens, each person's token says who they are.", "Leave out --as.")
    if options.is_shared and not (Memory.exists(app.root) and app.open().tokens()):
        raise BadInput(
            "A server that others can reach needs tokens, and there is none yet.",
            "Create one with `smf token create NAME`.",
        )
    owner = app.context.with_resource(Memory.open(app.root, create=not read_only))

    def on_listening(server: Listening) -> None:
        if server.token:
            _keep_output_private()
        if as_json:
            print_json({"url": server.url, "token": server.token, "page": server.page})
        else:
            say(server.page)
        notice(f"Serving {safe(str(owner.root))}. {_who_gets_in(options)} Ctrl-C stops.")
        if not (no_open or as_json or options.is_shared) and browser.has_screen():
            try:
                app.context.with_resource(browser.opened(server.page))
            except OSError as error:
                notice(f"No browser was opened ({safe(str(error))}). Paste the address into one.")

    from smf.web.server import serve

    serve(owner, options, port, on_listening)


def _who_gets_in(options: Options) -> str:
    if options.has_own_token:
        return f"Whoever has that address acts as {safe(options.identity or 'its owner')}."
    if options.needs_tokens:
        return "Each request needs a personal token."
    return "It is open to everyone on this machine."


def _keep_output_private() -> None:
    """A shell makes the file of `smf serve > log` readable by everyone, and the token goes there."""
    mode = os.fstat(sys.stdout.fileno()).st_mode
    if not (stat.S_ISREG(mode) and mode & (stat.S_IRGRP | stat.S_IROTH)):
        return
    try:
        os.fchmod(sys.stdout.fileno(), mode & stat.S_IRWXU)
    except OSError:
        raise BadInput(
            "The output goes to a file that others can read, and would give them this run's token.",
            "Send it to a file of your own, or give --tokens to admit personal tokens only.",
        ) from None
