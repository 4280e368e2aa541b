"""`smf forget`."""

from __future__ import annotations

import select
import sys
from typing import TYPE_CHECKING

import click

from smf.cli.app import App, json_option
from smf.cli.erasures import Printer, print_named, print_quotes
from smf.cli.output import counted, notice, print_json, safe, say, styled
from smf.domain.errors import BadInput

if TYPE_CHECKING:
    from smf.domain.results import Forgotten

_PIPE_SECONDS = 1.0


@click.command("forget")
@click.argument("ref")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--everywhere", is_flag=True, help="Also take the sentences elsewhere that say the same.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and remove nothing.")
@json_option
@click.pass_obj
def command(app: App, ref: str, yes: bool, everywhere: bool, dry_run: bool, as_json: bool) -> int:
    """Destroy a passage, fact, entity or person for good.

    What was drawn from it goes too, and importing its source again does not bring it back.
    Afterwards every file is searched for it; exit 1 means that something was found.
    """
    memory = app.open()
    asking, plan = not (yes or dry_run), None
    if asking:
        shown = memory.forget(ref, everywhere=everywhere, dry_run=True)
        _print_plan(shown, notice)
        if not _is_confirmed():
            raise BadInput("Nothing was forgotten.", "Answer y, or add --yes.")
        plan = shown.plan
    report = memory.forget(ref, everywhere=everywhere, dry_run=dry_run, plan=plan)
    if as_json:
        print_json(report)
    else:
        if not asking:
            _print_plan(report, say)
        _print_outcome(report)
    return 0 if report.complete or report.dry_run else 1


def _is_confirmed() -> bool:
    """A script that forgot --yes gets an error, and is never left waiting."""
    click.echo("Forget this for good? [y/N] ", err=True, nl=False)
    is_typed = sys.stdin is not None and sys.stdin.isatty()
    has_answer = is_typed or (sys.stdin is not None and select.select([sys.stdin], [], [], _PIPE_SECONDS)[0])
    answer = sys.stdin.readline() if has_answer else ""
    if not (is_typed and answer):
        notice("")
    return answer.strip().lower() in ("y", "yes")


def _print_plan(report: Forgotten, write: Printer) -> None:
    print_quotes(report.passages, write)
    print_named("remove", report.named, write)
    for ref in report.renamed:
        write(f"rename  to {safe(ref)}, as its old name gives the text away")
    print_named("back in force", report.revived, write)
    if report.elsewhere:
        write(f"\nThis stays, unless you {'add --everywhere' if report.dry_run else 'forget it too'}:")
        print_quotes(report.elsewhere, write)
        write("")


def _print_outcome(report: Forgotten) -> None:
    passages, facts = counted(len(report.passages), "passage"), counted(report.facts, "fact")
    entities = counted(len(report.entities), "entity", "entities")
    say(f"{'Would forget' if report.dry_run else 'Forgot'} {passages}, {facts} and {entities}.")
    if report.verified:
        say("Verified: no trace is left in the memory's files, their names, the index or logs.")
    elif report.complete:
        say("That is gone from files, their names, the index and logs, but not all that says the same is.")
    elif not (report.dry_run or report.remains):
        say(styled("It may still be in a file", "red") + "; ask the memory's owner to look for it.")
    for path in report.remains:
        say(styled(f"Still in {path}", "red") + "; edit or delete that file.")
    if report.in_git_history:
        say("Git history still holds it, here and in every clone. `git filter-repo` can rewrite that.")
    for note in report.notes:
        say(safe(note))
