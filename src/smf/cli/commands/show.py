"""`smf show`."""

from typing import TYPE_CHECKING

import click

from smf.cli.app import App, json_option
from smf.cli.output import indented, print_json, say, styled, table
from smf.domain.names import one_line

if TYPE_CHECKING:
    from smf.domain.results import Brief, Shown

_MOST_EDGES = 25
_IN_THE_BRIEF = ("participated_in", "subject_of", "decided", "owns")


@click.command("show")
@click.argument("ref")
@json_option
@click.pass_obj
def command(app: App, ref: str, as_json: bool) -> None:
    """Print an entity, or a passage with its neighbours.

    REF is type/slug, type/slug#id, or an exact title or alias.
    """
    memory = app.open()
    shown = memory.show(ref)
    memory.mark_read(shown.ref)
    if as_json:
        print_json(shown)
        return
    say(styled(shown.title, bold=True))
    details = [shown.ref, shown.subtype, shown.time and shown.time[:10], shown.level, shown.scope]
    say(styled("  ".join(filter(None, details)), dim=True))
    if shown.aliases:
        say(styled(f"also: {', '.join(shown.aliases)}", dim=True))
    _print_text(shown)
    if shown.brief:
        _print_brief(shown.brief)
    _print_edges(shown)


def _print_text(shown: "Shown") -> None:
    from smf.cli.quotes import print_quote

    if "#" in shown.ref or any(passage.speaker for passage in shown.passages):
        for passage in shown.passages:
            say()
            print_quote(passage)
    elif (body := shown.text.strip().removeprefix(f"# {shown.title}")).strip() not in ("", shown.title):
        say("\n" + indented(body, ""))
    if shown.evidence:
        say("\nEvidence")
    for quote in shown.evidence:
        print_quote(quote, "  ")


def _print_brief(brief: "Brief") -> None:
    def line(time: str | None, text: str, note: str = "") -> list[str]:
        return [
            styled(time[:10] if time else "undated", "cyan"),
            styled(one_line(text, 100)) + styled(note, "yellow"),
        ]

    sections = {
        "Current": [
            line(each.time, each.text, "  [disputed]" * (each.status != "current")) for each in brief.current
        ],
        "Decisions": [line(each.time, each.text) for each in brief.decisions],
        "Open commitments": [
            line(
                each.time,
                each.text,
                f"  {'overdue since' if each.overdue else 'due'} {each.due}" if each.due else "",
            )
            for each in brief.commitments
        ],
        "Timeline": [line(each.time, each.title) for each in brief.timeline],
    }
    for heading, rows in sections.items():
        if rows:
            say(f"\n{heading}")
            table(rows, "  ")


def _print_edges(shown: "Shown") -> None:
    edges = [edge for edge in shown.edges if not (shown.brief and edge.relation in _IN_THE_BRIEF)]
    if edges and "#" not in shown.ref:
        say("\nLinks")
        table(([styled(edge.relation, "cyan"), styled(edge.target)] for edge in edges[:_MOST_EDGES]), "  ")
        if len(edges) > _MOST_EDGES:
            say("  … and more; `smf walk` lists them.")
