"""`smf recall`."""

from typing import TYPE_CHECKING, Any

import click

from smf.cli.app import App, json_option, read_scope_option
from smf.cli.output import notice, print_json, safe, say, styled, table

if TYPE_CHECKING:
    from smf.recall.request import Explanation, Recalled

_MODES = "factual, temporal, counting, multi-session, preference, summarisation or contradiction"


@click.command("recall")
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("-n", "--limit", type=int, default=10, metavar="N", show_default=True, help="The most hits.")
@click.option("--as-of", metavar="DATE", help="Answer as things stood at the end of that day.")
@click.option("--person", metavar="P", help="Only what this person said.")
@click.option("--since", metavar="DATE", help="Only from this day on.")
@click.option("--until", metavar="DATE", help="Only up to and including this day.")
@click.option("--source", metavar="REF", help="Only from this conversation or document.")
@click.option("--mode", metavar="M", help=f"{_MODES.capitalize()}. [default: told from the query]")
@read_scope_option
@click.option(
    "--enable", metavar="CHANNEL", multiple=True, help="Use a channel that is off, such as cross-encoder."
)
@click.option("--disable", metavar="CHANNEL", multiple=True, help="Leave a channel out.")
@click.option(
    "--explain", is_flag=True, help="Show how the query was read, and why each hit ranks where it does."
)
@json_option
@click.pass_obj
def command(app: App, /, words: tuple[str, ...], explain: bool, as_json: bool, **options: Any) -> None:
    """Find the passages that answer a question."""
    recalled = app.open().explain(" ".join(words), **options)
    for line in recalled.notices:
        notice(safe(line))
    if as_json:
        explanation = {"explanation": recalled.explanation} if explain else {}
        undated = {"undated": recalled.undated} if recalled.undated else {}
        print_json({"hits": recalled.hits, "notices": recalled.notices, **undated, **explanation})
    else:
        _print(recalled, explain=explain)


def _print(recalled: "Recalled", *, explain: bool) -> None:
    from smf.cli.quotes import print_hit

    if explain:
        _print_reading(recalled.explanation)
    for number, hit in enumerate(recalled.hits):
        if number:
            say()
        print_hit(hit, recalled.explanation.terms)
        if explain:
            shares = sorted(recalled.explanation.shares[hit.ref].items(), key=lambda share: -share[1])
            parts = "  ".join(f"{name} {share:+.2f}" for name, share in shares if abs(share) >= 0.005)
            say("  " + styled(f"score {hit.score:.2f} = {parts}", dim=True))
    if not recalled.hits:
        say("Nothing matched.")


def _print_reading(explanation: "Explanation") -> None:
    channels = (f"{one.name} ({'failed' if one.failure else one.proposed})" for one in explanation.channels)
    rows = {
        "mode": explanation.mode,
        "terms": " ".join(explanation.terms),
        "people": ", ".join(explanation.people),
        "dates": " to ".join(dict.fromkeys(explanation.dates or ())),
        "phrases": ", ".join(explanation.phrases),
        "channels": ", ".join(channels).replace(" (0)", ""),
        "skipped": ", ".join(explanation.skipped),
    }
    table((styled(name, dim=True), styled(value)) for name, value in rows.items() if value)
    say()
