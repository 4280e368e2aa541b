"""`smf undo`."""

import click

from smf.cli.app import App, json_option
from smf.cli.erasures import print_named, print_quotes
from smf.cli.output import counted, print_json, safe, say


@click.command("undo")
@click.argument("import_id", metavar="IMPORT")
@click.option("--dry-run", is_flag=True, help="Say what would go, and remove nothing.")
@json_option
@click.pass_obj
def command(app: App, import_id: str, dry_run: bool, as_json: bool) -> None:
    """Take back an import, keeping hand edits and what others brought.

    `smf ingest` prints the IMPORT, and `smf status` lists the latest.
    """
    report = app.open().undo(import_id, dry_run=dry_run)
    if as_json:
        print_json(report)
        return
    print_quotes(report.trimmed, say)
    print_named("remove", report.named, say)
    for kept in report.kept:
        say(f"keep  {safe(kept.ref)}: {kept.reason}")
    print_named("back in force", report.revived, say)
    entities = counted(len(report.removed), "entity", "entities")
    say(f"{'Would remove' if dry_run else 'Removed'} {counted(report.passages, 'passage')} and {entities}.")
    for note in report.notes:
        say(note)
