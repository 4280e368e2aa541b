"""`smf reinstate`."""

import click

from smf.cli.app import App, json_option
from smf.cli.knowledge import print_saved
from smf.cli.output import print_json


@click.command("reinstate")
@click.argument("ref")
@json_option
@click.pass_obj
def command(app: App, ref: str, as_json: bool) -> None:
    """Say that something replaced is still in force, or reopen a commitment."""
    saved = app.open().reinstate(ref)
    if as_json:
        print_json(saved)
    else:
        done = "Open again:" if saved.status == "open" else "In force again:"
        print_saved(saved, done, "Nothing changed, since it was not replaced or closed:")
