"""`smf decisions`."""

from typing import Any

import click

from smf.cli.app import App
from smf.cli.knowledge import filter_options, print_decision, print_listing


@click.command("decisions")
@filter_options
@click.pass_obj
def command(app: App, /, as_json: bool, **filters: Any) -> None:
    """List the decisions in force: who made each, when and why."""
    print_listing("decisions", app.open().decisions(**filters), print_decision, as_json=as_json, **filters)
