"""`smf check`."""

import click

from smf.cli.app import App, json_option
from smf.cli.faults import print_findings
from smf.cli.output import counted, print_json, say


@click.command("check")
@click.option("--repair", is_flag=True, help="Repair links and modes, and move what is protected into place.")
@json_option
@click.pass_obj
def command(app: App, repair: bool, as_json: bool) -> int:
    """Verify every file and link; exit 1 if anything is wrong."""
    report = app.open().check(repair=repair)
    if as_json:
        print_json(report)
    else:
        print_findings(report.notes, report.problems)
        found = counted(len(report.problems), "problem") if report.problems else "no problems"
        repaired = f" Repaired {report.repaired:,}." if report.repaired else ""
        say(f"Checked {counted(report.entities, 'entity', 'entities')}: {found}.{repaired}")
    return 0 if report.ok else 1
