"""`smf inspect`, and how each of its reports is printed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import click

from smf.cli.app import App, command, takes
from smf.cli.output import counted, indented, notice, print_each, print_json, say, styled, table
from smf.domain.names import one_line
from smf.lazy import lazy_imports

with lazy_imports(__name__):
    from smf.cli.printing import day, print_quote
    from smf.upkeep.results import Audited, Community, Report
    from smf.upkeep.zones import Strength

_SHOWN_OF_EACH = 3
_EMPTY = {
    "orphans": "Every entity has a link.",
    "dangling": "Every link leads somewhere.",
    "backlinks": "Nothing links to it.",
    "fading": "Nothing is on its way to going cold.",
    "cross-project": "Nothing is linked from more than one scope.",
    "communities": "No communities were found.",
    "warmth-audit": "Nothing is logged until you have read something, or given feedback.",
    "stages": "The learner has no samples yet.",
}


@command("inspect", takes("inspect", subject="[REF]", limit="-n --limit"))
@click.option("--reset", is_flag=True, help="With the stages report, make the learner start again.")
def inspect(app: App, /, report: str, reset: bool, as_json: bool, **given: Any) -> None:
    """Report on the memory's shape, and on what use has taught it.

    \b
    orphans            entities with no link
    dangling           stated links that lead nowhere
    backlinks REF      what links to an entity
    similar REF        entities with the same keywords
    summary REF        the passages that sum up a source
    important          entities by importance
    ranked             memories by how strong they are for you
    fading             what goes cold next, and when
    cross-project      what several scopes link to
    communities [REF]  clusters and the share of islands; REF may be an id, a member or words
    warmth-audit       how your use moved the hits of your latest searches
    stages             what the stage learner knows of each channel
    """
    if reset and report != "stages":
        raise click.UsageError("--reset goes with the stages report only.")
    memory = app.open()
    if reset:
        memory.reset_stages()
    found = memory.inspect(report, **given)
    if as_json:
        print_json(found)
    else:
        _print_report(found)


def _print_report(report: Report) -> None:
    empty = _EMPTY.get(report.report, "Nothing was found.")
    if report.report == "communities":
        whole = len(report.items) == 1
        print_each(report.items, lambda one: _print_community(one, None if whole else _SHOWN_OF_EACH), empty)
    elif report.report in _BLOCKS or not report.items:
        print_each(report.items, _BLOCKS.get(report.report, print), empty)
    else:
        header, row = _TABLES[report.report]
        table(
            [
                [styled(name, dim=True) for name in header],
                *([styled(str(cell)) for cell in row(item)] for item in report.items),
            ]
        )
    if footer := _FOOTERS.get(report.report):
        if report.items:
            say()
        say(footer(report))
    if report.total > len(report.items):
        notice(f"These are {len(report.items):,} of {report.total:,}; -n shows more.")


def _print_community(community: Community, most: int | None) -> None:
    details = ", ".join(
        filter(None, (counted(community.size, "entity", "entities"), community.level, community.scope))
    )
    keywords = styled(", ".join(community.keywords), bold=True)
    say(f"{styled(community.id, 'cyan')}  {keywords}  {styled(details, dim=True)}")
    table(
        (
            [styled(member.ref), styled(one_line(member.title, 60), dim=True)]
            for member in community.members[:most]
        ),
        "  ",
    )
    for sentence in community.written:
        say(indented(sentence.text if most else f"{sentence.text} ({', '.join(sentence.citations)})"))
    for quote in () if most and community.written else community.summary[:most]:
        say(f"  {styled(day(quote.time), 'cyan')}  {styled(one_line(quote.text, 90 if most else 300))}")
        if not most:
            say(f"    {styled(' '.join(filter(None, (quote.speaker, quote.ref))), dim=True)}")


def _print_search(search: Audited) -> None:
    def place(rank: int | None, score: float | None) -> str:
        return "-" if rank is None else f"{rank:2} {score:6.2f}"

    say(f"{styled(search.at, 'cyan')}  {search.mode}")
    rows = (
        [
            place(hit.rank_without, hit.score_without),
            place(hit.rank, hit.score),
            f"{hit.movement:+}" if hit.movement else "",
            styled(hit.ref),
        ]
        for hit in search.hits
    )
    table([[styled(name, dim=True) for name in ("without", "with", "moved", "hit")], *rows], "  ")


def _strength(one: Strength) -> Sequence[object]:
    outlook = f"never: {one.kept}" if one.kept else one.cold_on or ("unhelpful" if one.unhelpful else "")
    return one.zone, f"{one.activation:+.2f}", f"{one.storage:.2f}", one.uses, outlook, one.ref


def _islands(report: Report) -> str:
    figures = report.figures
    sentences = []
    if figures["entities"]:
        share = f"{figures['island_share']:.1%}"
        sentences.append(f"Islands: {figures['islands']:,} of {figures['entities']:,} entities ({share}).")
    if figures["unplaced"]:
        sentences.append(f"Not placed yet: {figures['unplaced']:,}. Run `smf garden`.")
    return " ".join(sentences)


def _learner(report: Report) -> str:
    if report.figures["enabled"]:
        return f"The learner is on. It skips a channel only after {report.figures['samples_needed']} samples."
    return "The learner is off. `learner = true` under [lifecycle] in smf.toml switches it on."


_BLOCKS: dict[str, Callable[[Any], None]] = {"summary": print_quote, "warmth-audit": _print_search}
_SCORES = (("score", "entity", "title"), lambda one: (f"{one.score:.2f}", one.ref, one_line(one.title, 60)))
_STRENGTHS = (("zone", "retrieval", "storage", "uses", "goes cold", "memory"), _strength)
_TABLES: dict[str, tuple[Sequence[str], Callable[[Any], Sequence[object]]]] = {
    "orphans": (("entity", "title"), lambda one: (one.ref, one_line(one.title, 60))),
    "dangling": (("from", "relation", "to"), lambda link: (link.source, link.relation, link.target)),
    "backlinks": (("from", "relation", "origin"), lambda edge: (edge.source, edge.relation, edge.origin)),
    "similar": _SCORES,
    "important": _SCORES,
    "ranked": _STRENGTHS,
    "fading": _STRENGTHS,
    "cross-project": (("entity", "scopes"), lambda one: (one.ref, ", ".join(one.scopes))),
    "stages": (
        ("mode", "channel", "samples", "ms", "loss without it", "skipped"),
        lambda s: (
            s.mode,
            s.channel,
            s.samples,
            f"{s.milliseconds:.2f}",
            f"{s.loss:.4f}",
            f"{s.skipped} of {s.queries}",
        ),
    ),
}
_FOOTERS: dict[str, Callable[[Report], str]] = {
    "communities": _islands,
    "ranked": lambda report: ", ".join(f"{count:,} {zone}" for zone, count in report.figures.items()) + ".",
    "fading": lambda report: f"Cold already: {report.figures['cold']:,}.",
    "warmth-audit": lambda report: f"Moved: {report.figures['moved']:,} of {report.figures['hits']:,} hits.",
    "stages": _learner,
}

COMMANDS = (inspect,)
