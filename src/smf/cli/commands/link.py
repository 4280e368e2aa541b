"""`smf link`."""

import click

from smf.cli.app import App, json_option
from smf.cli.knowledge import print_retired
from smf.cli.output import print_json, safe, say


@click.command("link")
@click.argument("source", metavar="A")
@click.argument("relation")
@click.argument("target", metavar="B")
@json_option
@click.pass_obj
def command(app: App, source: str, relation: str, target: str, as_json: bool) -> None:
    """State an edge, such as: link ada works_on billing."""
    edge = app.open().link(source, relation, target)
    if as_json:
        print_json(edge)
    else:
        opening = "Nothing changed; already linked:" if edge.unchanged else "Linked"
        say(safe(f"{opening} {edge.source} {edge.relation} {edge.target}."))
        print_retired(edge.retired)
