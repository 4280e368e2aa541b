"""`smf token`."""

import shlex

import click

from smf.cli.app import App, json_option
from smf.cli.output import notice, print_json, safe, say, table


@click.group("token", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Create, list and revoke the tokens of `smf serve`."""
    if not context.invoked_subcommand:
        context.invoke(list_tokens, as_json=as_json)


@command.command()
@click.argument("name")
@click.option("--label", metavar="TEXT", help="What it is for, such as laptop.")
@click.option("--read-only", is_flag=True, help="It cannot change the memory.")
@click.option("--days", metavar="N", type=int, help="It expires after this long. [default: never]")
@json_option
@click.pass_obj
def create(app: App, name: str, label: str | None, read_only: bool, days: int | None, as_json: bool) -> None:
    """Print a new token that reads and writes as NAME. It is shown only this once."""
    issued = app.open(create=True).create_token(name, label=label, read_only=read_only, days=days)
    if as_json:
        print_json(issued)
    else:
        say(issued.token)
    who = safe(issued.identity)
    notice(f"Token {issued.id} reads as {who}, up to {issued.clearance}. It cannot be shown again.")
    if issued.clearance == "public":
        notice(
            "What is saved without --level is internal, which this token cannot read. To allow it:\n"
            f"  smf access --person {shlex.quote(who)} --clearance internal"
        )


@command.command("list")
@json_option
@click.pass_obj
def list_tokens(app: App, as_json: bool) -> None:
    """List the tokens, without their secrets."""
    tokens = app.open().tokens()
    if as_json:
        print_json({"tokens": tokens})
    elif not tokens:
        notice("There are no tokens. `smf token create NAME` makes one.")
    else:
        table(
            (
                token.id,
                safe(token.identity),
                "read-only" if token.read_only else "read, write",
                f"from {token.created[:10]}" + (f" until {token.expires[:10]}" if token.expires else ""),
                safe(token.label or ""),
            )
            for token in tokens
        )


@command.command()
@click.argument("which", metavar="ID|NAME")
@json_option
@click.pass_obj
def revoke(app: App, which: str, as_json: bool) -> None:
    """End one token, or all of a person's. A running server refuses them at once."""
    revoked = app.open().revoke_token(which)
    if as_json:
        print_json({"revoked": revoked})
        return
    for token in revoked:
        say(f"Revoked {token.id} ({safe(token.identity)}).")
