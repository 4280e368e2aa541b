"""`smf review`."""

import sys
from typing import TYPE_CHECKING

import click

from smf.cli.app import App, json_option
from smf.cli.knowledge import print_retired
from smf.cli.output import indented, print_each, print_json, safe, say, styled

if TYPE_CHECKING:
    from smf.domain.results import Reviewed, ReviewItem


@click.group("review", invoke_without_command=True)
@click.option("--list", "only_list", is_flag=True, help="Print the queue and ask nothing, as in a pipe.")
@json_option
@click.pass_context
def command(context: click.Context, only_list: bool, as_json: bool) -> None:
    """Settle doubtful findings, and names that may be the same."""
    if context.invoked_subcommand:
        return
    memory = context.obj.open()
    items = memory.review()
    if as_json:
        print_json({"items": items})
    elif only_list or not items or not (sys.stdin.isatty() and sys.stdout.isatty()):
        print_each(items, _print_item, "Nothing waits for review.")
    else:
        _go_through(context.obj, items)


@command.command()
@click.argument("item", metavar="ID")
@json_option
@click.pass_obj
def accept(app: App, item: str, as_json: bool) -> None:
    """Say that an item is right."""
    _print_outcome(app.open().accept(item), as_json)


@command.command()
@click.argument("item", metavar="ID|REF")
@json_option
@click.pass_obj
def reject(app: App, item: str, as_json: bool) -> None:
    """Say that an item, or an extracted decision or fact, is wrong."""
    _print_outcome(app.open().reject(item), as_json)


@command.command()
@click.argument("ref", metavar="A")
@click.argument("into", metavar="B")
@json_option
@click.pass_obj
def merge(app: App, ref: str, into: str, as_json: bool) -> None:
    """Make the person or topic A another name for B."""
    _print_outcome(app.open().merge(ref, into), as_json)


@command.command()
@click.argument("name")
@json_option
@click.pass_obj
def split(app: App, name: str, as_json: bool) -> None:
    """Give a merged name its own entity again."""
    _print_outcome(app.open().split(name), as_json)


def _go_through(app: App, items: list["ReviewItem"]) -> None:
    memory = app.open()
    while items:
        item = items.pop(0)
        _print_item(item)
        answer = click.prompt(
            "[a]ccept, [r]eject, [s]kip or [q]uit", "s", type=click.Choice("arsq"), show_choices=False
        )
        if answer == "q":
            return
        if answer != "s":
            _print_outcome(memory.accept(item.id) if answer == "a" else memory.reject(item.id), as_json=False)
            waiting = {each.id for each in memory.review()}
            items = [each for each in items if each.id in waiting]
        say()


def _print_item(item: "ReviewItem") -> None:
    from smf.cli.quotes import print_quote

    say(f"{styled(item.id, 'cyan')}  {styled(item.kind, bold=True)}  {item.confidence:.2f}")
    say(indented(item.text))
    for quote in item.evidence[:2]:
        print_quote(quote, "    ")


def _print_outcome(reviewed: "Reviewed", as_json: bool) -> None:
    if as_json:
        print_json(reviewed)
    else:
        say(f"{reviewed.outcome.capitalize()}: {safe(reviewed.ref)}")
        print_retired(reviewed.retired)
