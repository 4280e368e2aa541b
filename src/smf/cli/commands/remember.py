"""`smf remember`."""

import sys
from dataclasses import replace
from typing import Any

import click

from smf.cli.app import App, json_option, level_option, write_scope_option
from smf.cli.output import print_json, safe, say
from smf.domain.names import one_line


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

    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if words == ("-",) else " ".join(words)
    saved = app.open(create=True).remember(text, **options)
    if as_json:
        print_json(saved)
        return
    say(f"{'Already there:' if saved.unchanged else 'Saved'} {safe(saved.ref)}")
    if saved.similar:
        say("\nSimilar (--replaces REF says that it takes the place of one):")
    for hit in saved.similar:
        print_hit(replace(hit, text=one_line(hit.text), replaced_by=(), replaces=()))
