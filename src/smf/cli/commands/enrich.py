"""`smf enrich`."""

from typing import TYPE_CHECKING, Any

import click

from smf.cli.app import App, json_option
from smf.cli.output import notice, print_json, progress, safe, say, table

if TYPE_CHECKING:
    from smf.ingest.enrich import Estimate


@click.command("enrich")
@click.argument("sources", metavar="[REF]...", nargs=-1)
@click.option(
    "--max-calls", type=int, metavar="N", help="The most calls to make. [default: from smf.toml, else 200]"
)
@click.option(
    "--again", is_flag=True, help="Also read what a model has read before, as after a change of model."
)
@click.option("--dry-run", is_flag=True, help="Estimate the calls, and make none.")
@json_option
@click.pass_obj
def command(app: App, /, sources: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Have language models extract, link, judge and summarise what is pending."""
    from smf.cli.model_use import print_enriched
    from smf.domain.errors import StorageError
    from smf.ingest.enrich import described

    def announce(estimate: "Estimate") -> None:
        if estimate.calls:
            notice(safe(described(estimate)))

    with progress("Calling models") as on_progress:
        report = app.open().enrich(sources or None, on_estimate=announce, on_progress=on_progress, **options)
    if as_json:
        print_json(report)
    elif report.dry_run:
        say(safe(described(report.estimate)))
        table(([stage, f"{calls:,}"] for stage, calls in report.estimate.stages.items() if calls), "  ")
    else:
        print_enriched(report)
    for line in report.notices:
        notice(safe(line))
    if report.failed:
        app.context.exit(StorageError.exit_code)
