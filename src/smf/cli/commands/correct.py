"""`smf correct`."""

from typing import Any

import click

from smf.cli.app import App, json_option
from smf.cli.knowledge import print_saved, text_of
from smf.cli.output import print_json


@click.command("correct")
@click.argument("ref")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--why", metavar="TEXT", help="Another reason.")
@click.option("--owner", metavar="X", help="Who really said, decided or owes it.")
@click.option("--due", metavar="DATE", help="Another due date.")
@click.option("--at", metavar="DATE", help="When it was really said.")
@json_option
@click.pass_obj
def command(app: App, /, ref: str, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Put right the words of a decision, commitment or passage.

    It keeps who, when and why, unless they are given. A TEXT of - is read from standard input.
    """
    saved = app.open().correct(ref, text_of(words), **options)
    if as_json:
        print_json(saved)
    else:
        print_saved(saved, "Corrected:", "Nothing changed, since it says that already:")
