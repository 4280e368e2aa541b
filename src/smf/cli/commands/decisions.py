"""`smf decisions`."""

from typing import Any

import click

from smf.cli.app import App
from smf.cli.knowledge import filter_options, none_found, print_decision
from smf.cli.output import print_each, print_json


@click.command("decisions")
@filter_options
@click.pass_obj
def command(app: App, /, as_json: bool, **filters: Any) -> None:
    """List the decisions in force: who made each, when and why."""
    decisions = app.open().decisions(**filters)
    if as_json:
        print_json({"decisions": decisions})
    else:
        print_each(decisions, print_decision, none_found("decisions", filters))
