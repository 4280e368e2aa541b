"""`smf demo`."""

import shlex

import click

from smf.cli.app import json_option
from smf.cli.output import counted, print_json, say, styled

_TOUR = (
    ("What is true now, and what did it replace?", ["recall", "which database do bookings use?", "-n", "1"]),
    ("Who decided, when and why?", ["decisions", "--topic", "database", "--all"]),
    ("What was promised and is late?", ["commitments", "--overdue"]),
    ("What was true back then?", ["recall", "where is the head office?", "--as-of", "2026-02-01", "-n", "1"]),
)


@click.command("demo")
@click.argument("folder", default="smf-demo")
@json_option
@click.pass_context
def command(context: click.Context, folder: str, as_json: bool) -> None:
    """Build an invented company's memory and ask it a few questions.

    It goes in FOLDER (./smf-demo unless you name one), and never in your own memory.
    """
    from smf.cli.main import cli
    from smf.demo import FILES, open_demo

    memory = context.with_resource(open_demo(folder))
    memory.ingest(FILES)
    status = memory.status()
    if as_json:
        print_json(
            {"root": status.root, "passages": status.passages, "commands": [words for _, words in _TOUR]}
        )
        return
    say(f"Read a meeting, a chat, a mail and a handbook: {counted(status.passages, 'passage')}.")
    here = shlex.quote(folder)
    for question, words in _TOUR:
        say(f"\n{styled(question, bold=True)}")
        say(styled(f"$ smf --root {here} {shlex.join(words)}", "green"))
        cli.main(["--root", status.root, *words], "smf", standalone_mode=False)
    say(f"\n{styled('The memory is a folder. Look around:', bold=True)}")
    for line in (f"ls {here}/decisions/*/related", f"smf --root {here} show 'Ada Okafor'"):
        say(styled(f"$ {line}", "green"))
