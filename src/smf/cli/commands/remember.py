"""`smf remember`."""

from dataclasses import replace
from typing import Any

import click

from smf.cli.app import App, json_option, level_option, write_scope_option
from smf.cli.knowledge import print_saved, text_of
from smf.cli.output import print_json, say
from smf.domain.names import one_line
from smf.domain.results import SUPERSEDED


@click.command("remember")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--type", metavar="T", help="Make it a decision, rule, commitment, event, person, topic…")
@click.option("--about", metavar="X", multiple=True, help="A person or topic that it concerns. Repeatable.")
@click.option("--at", metavar="DATE", help="When it was said or became true. [default: now]")
@click.option("--replaces", metavar="REF", help="The decision, fact or passage that it takes the place of.")
@click.option("--why", metavar="TEXT", help="The reason for a decision.")
@click.option("--owner", metavar="X", help="Who owes a commitment, or made a decision. [default: you]")
@click.option("--due", metavar="DATE", help="When a commitment is due: a date, or words such as Friday.")
@click.option("--closes", metavar="REF", help="The commitment that this reports done.")
@click.option("--cancels", metavar="REF", help="The commitment that this calls off.")
@level_option
@write_scope_option
@json_option
@click.pass_obj
def command(app: App, /, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Save one statement. A TEXT of - is read from standard input."""
    from smf.cli.quotes import print_hit

    saved = app.open(create=True).remember(text_of(words), **options)
    if as_json:
        print_json(saved)
        return
    print_saved(saved, "Saved", "Already there:")
    if saved.level not in (None, options["level"]) and not saved.unchanged:
        say(f"Its level is {saved.level}, because of a marker in it or of what it follows on.")
    similar = [hit for hit in saved.similar if not (saved.retired and hit.status == SUPERSEDED)]
    if similar:
        say("\nSimilar (--replaces REF says that it takes the place of one):")
    for hit in similar:
        print_hit(replace(hit, text=one_line(hit.text), replaced_by=(), replaces=()))
