"""`smf ingest`."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from smf.cli.app import App, json_option, level_option, write_scope_option
from smf.cli.knowledge import print_retired
from smf.cli.output import counted, notice, print_json, progress, safe, say
from smf.sources.formats import FORMATS

if TYPE_CHECKING:
    from smf.ingest.report import Ingested
    from smf.memory import Memory

_MOST_LINES = 20
_MOST_HARMLESS_LINES = 5


@click.command("ingest", epilog=f"Formats: {', '.join(FORMATS)}.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@level_option
@write_scope_option
@click.option("--me", metavar="NAME", help="Who `user` is in an agent's transcript. [default: you]")
@click.option("--at", metavar="DATE", help="The date of sources that have none.")
@click.option("--format", metavar="NAME", help="Read every file as this format. [default: told by content]")
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
    help="How to read 01/02/2026 where the file does not settle it.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be stored, and store nothing.")
@click.option("--watch", is_flag=True, help="Keep importing what is added or changed, until Ctrl-C.")
@click.option("--no-embed", is_flag=True, help="Leave embedding and language models for `smf sync`.")
@click.option("--jobs", metavar="N", default=1, help="Parse, extract and embed in so many processes.")
@click.option(
    "--cluster", metavar="ADDRESS", help="Do that on this Dask cluster, which sees the files unmasked."
)
@json_option
@click.pass_obj
def command(
    app: App,
    /,
    paths: tuple[str, ...],
    dry_run: bool,
    watch: bool,
    no_embed: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Import chats, meetings, mail, notes and agent transcripts, adding only what is new.

    A PATH is a file, a folder, a zip, or - for standard input.
    """
    if watch and dry_run:
        raise click.UsageError("--watch stores what it finds, so it cannot be combined with --dry-run.")
    memory = app.open_for_preview() if dry_run else app.open(create=True)
    if watch:
        _watch(memory, paths, as_json, embed=not no_embed, **options)
        return
    if "-" in paths and sys.stdin.isatty():
        notice("Reading standard input; Ctrl-D ends it.")
    with progress("Importing") as on_progress:
        report = memory.ingest(paths, dry_run=dry_run, embed=not no_embed, on_progress=on_progress, **options)
    _print(report, as_json)


def _watch(memory: "Memory", paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    with suppress(KeyboardInterrupt):
        for number, report in enumerate(memory.watch(paths, **options)):
            if not number or report.sources or report.skipped:
                _print(report, as_json)
            if not number:
                notice("Watching for changes; Ctrl-C stops.")


def _print(report: "Ingested", as_json: bool) -> None:
    _notices([f"skipped {s.path}: {s.reason}" for s in report.skipped if s.harmless], _MOST_HARMLESS_LINES)
    _notices([f"note on {note.path}: {note.text}" for note in report.notes], _MOST_LINES)
    _notices([f"skipped {s.path}: {s.reason}" for s in report.skipped if not s.harmless], _MOST_LINES)
    if as_json:
        print_json(report)
        return
    stored = f"{counted(report.passages, 'passage')} from {counted(report.sources, 'source')}"
    others = {
        "already there": report.unchanged,
        "superseded": report.superseded,
        "undated": report.undated,
        "skipped": len(report.skipped),
    }
    details = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
    say(f"{'Would store' if report.dry_run else 'Stored'} {stored}{details}.")
    if report.dry_run:
        for ref in report.refs[:_MOST_LINES]:
            say(f"  {safe(ref)}")
        if more := len(report.refs[_MOST_LINES:]):
            say(f"  and {more:,} more")
    print_retired(report.retired)
    if report.import_id:
        say(f"To take it back: smf undo {report.import_id}")


def _notices(lines: list[str], most: int) -> None:
    for line in lines[:most]:
        notice(safe(line).replace("\n", " "))
    if more := len(lines[most:]):
        notice(f"and {more:,} more, which --json lists")
