"""`smf commitments`."""

from typing import Any

import click

from smf.cli.app import App
from smf.cli.knowledge import filter_options, none_found, print_commitment
from smf.cli.output import print_each, print_json
from smf.domain.errors import BadInput


@click.command("commitments")
@click.option("--overdue", is_flag=True, help="Only those past their due date.")
@click.option("--close", metavar="REF", help="Mark this one done.")
@click.option("--cancel", metavar="REF", help="Mark this one cancelled.")
@filter_options
@click.pass_obj
def command(app: App, /, close: str | None, cancel: str | None, as_json: bool, **filters: Any) -> None:
    """List the open commitments, the soonest due first, or close one."""
    if close is not None and cancel is not None:
        raise BadInput("--close and --cancel cannot be given together.")
    if (ref := cancel if close is None else close) is not None:
        commitments = [app.open().close_commitment(ref, cancelled=cancel is not None)]
    else:
        commitments = app.open().commitments(**filters)
    if as_json:
        print_json({"commitments": commitments})
    else:
        print_each(commitments, print_commitment, none_found("commitments", filters))
