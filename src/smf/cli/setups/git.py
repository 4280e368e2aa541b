"""`smf setup git`."""

import click

from smf.cli.app import App, json_option
from smf.cli.output import print_json, safe, say


@click.command("git")
@click.option(
    "--compile", "with_compile", is_flag=True, help="Also refuse a commit while compiled files drift."
)
@click.option("--remove", is_flag=True, help="Take the check out, leaving the hook as it was.")
@json_option
@click.pass_obj
def command(app: App, with_compile: bool, remove: bool, as_json: bool) -> None:
    """Run `smf lint` before each commit, beside any hook that is there."""
    from smf.store.files import storage_errors
    from smf.wiki.setup import set_up

    with storage_errors("set up the git hook"):
        report = set_up(str(app.open().root), with_compile=with_compile, remove=remove)
    if as_json:
        print_json(report)
    elif report.installed:
        say(f"{safe(report.hook)} {'now' if report.changed else 'already'} checks each commit.")
    else:
        say(
            f"Took the check out of {safe(report.hook)}." if report.changed else "The check is not installed."
        )


COMMANDS = [command]
