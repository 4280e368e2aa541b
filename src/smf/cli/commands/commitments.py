"""`smf commitments`."""

from typing import Any

import click

from smf.cli.app import App
from smf.cli.knowledge import filter_options, print_commitment, print_listing
from smf.cli.output import notice, print_json
from smf.domain.errors import BadInput


@click.command("commitments")
@click.option("--overdue", is_flag=True, help="Only those past their due date.")
@click.option("--close", metavar="REF", help="Mark this one done.")
@click.option("--cancel", metavar="REF", help="Mark this one cancelled.")
@filter_options
@click.pass_obj
def command(app: App, /, close: str | None, cancel: str | None, as_json: bool, **filters: Any) -> None:
    """List the open commitments, the soonest due first, or close one.

    `smf reinstate REF` reopens one.
    """
    if close is not None and cancel is not None:
        raise BadInput("--close and --cancel cannot be given together.")
    if (ref := cancel if close is None else close) is None:
        found = app.open().commitments(**filters)
        print_listing("commitments", found, print_commitment, as_json=as_json, **filters)
        return
    closed = app.open().close_commitment(ref, cancelled=cancel is not None)
    if closed.unchanged:
        notice(f"Nothing changed: it was {closed.status} already.")
    if as_json:
        print_json({"commitments": [closed]})
    else:
        print_commitment(closed)
