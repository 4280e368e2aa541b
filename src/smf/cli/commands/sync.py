"""`smf sync`."""

import click

from smf.cli.app import App, json_option
from smf.cli.faults import print_findings
from smf.cli.knowledge import print_retired
from smf.cli.output import counted, print_json, say


@click.command("sync")
@click.option("--rebuild", is_flag=True, help="Throw the index away and build it from the files.")
@click.option("--no-embed", is_flag=True, help="Leave embedding and language models for later.")
@json_option
@click.pass_obj
def command(app: App, rebuild: bool, no_embed: bool, as_json: bool) -> None:
    """Pick up hand edits, protect marked pages, repair links and finish pending work."""
    report = app.open().sync(rebuild=rebuild, embed=not no_embed)
    if as_json:
        print_json(report)
        return
    say(
        f"Indexed {counted(report.indexed, 'entity', 'entities')} and dropped {report.removed:,}; "
        f"updated {counted(report.links, 'link')} and {counted(report.abstracts, 'abstract')}."
    )
    print_findings(report.notes, report.problems)
    print_retired(report.retired)
