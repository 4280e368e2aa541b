"""Printing decisions, commitments and versions, and the options that filter them."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from smf.cli.app import json_option, read_scope_option
from smf.cli.output import indented, notice, print_each, print_json, say, styled
from smf.domain.names import one_line

if TYPE_CHECKING:
    from smf.domain.results import Commitment, Decision, Hit, Listing, Remembered, Retired, Version

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
_UNREMARKABLE = ("current", "open")


def filter_options(command: F) -> F:
    for option in (
        json_option,
        read_scope_option,
        click.option("--as-of", metavar="DATE", help="As things stood on this date."),
        click.option("--until", metavar="DATE", help="Made on or before this date."),
        click.option("--since", metavar="DATE", help="Made on or after this date."),
        click.option("--topic", metavar="T", help="About this topic, or holding these words."),
        click.option("--person", metavar="P", help="Made or owed by this person."),
        click.option("--all", is_flag=True, help="Every one, whatever became of it."),
    ):
        command = option(command)
    return command


def _none_found(what: str, filters: dict[str, Any]) -> str:
    """A filter that leaves nothing must not read as an empty memory."""
    if any(value for name, value in filters.items() if name != "all"):
        return f"No {what} match."
    return f"No {what}." if filters["all"] else f"No current {what}. --all adds the past ones."


def print_decision(decision: "Decision", indent: str = "") -> None:
    _heading(indent, decision.time, ", ".join(decision.by), decision.ref, decision.status)
    say(indented(decision.text, indent + "  "))
    _detail(indent, "why", decision.why)
    for ref in decision.replaces:
        _detail(indent, "replaces", ref)
    _detail(indent, "replaced by", decision.superseded_by)
    _detail(indent, "corrected by", decision.corrected_by)
    _receipt(indent, decision.evidence, decision.ref)


def print_commitment(commitment: "Commitment", indent: str = "") -> None:
    who = " → ".join(filter(None, (commitment.owner or "nobody", commitment.to)))
    _heading(
        indent, commitment.time, who, commitment.ref, "overdue" if commitment.overdue else commitment.status
    )
    say(indented(commitment.text, indent + "  "))
    _detail(indent, "due", commitment.due and commitment.due[:10])
    _detail(indent, "corrected by", commitment.corrected_by)
    _receipt(indent, commitment.evidence, commitment.ref)


def print_version(version: "Version", indent: str = "") -> None:
    _heading(indent, version.time, ", ".join(version.by), version.ref, version.status)
    say(indented(version.text, indent + "  "))
    _detail(indent, "why", version.why)
    _detail(indent, version.verdict or "", version.old)
    _detail(indent, "until", version.until and version.until[:10])
    _detail(indent, "corrected by", version.corrected_by)
    _receipt(indent, version.evidence, version.ref)


def text_of(words: Sequence[str]) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if words == ("-",) else " ".join(words)


def print_saved(saved: "Remembered", done: str, unchanged: str) -> None:
    say(f"{unchanged if saved.unchanged else done} {styled(saved.ref)}")
    if saved.masked:
        say("A secret or a <private> part was left out of it.")
    if saved.status not in (None, "disputed", *_UNREMARKABLE):
        say(f"It is {styled(str(saved.status))}. If it holds, `smf reinstate REF` puts it back.")
    print_retired(saved.retired)


def print_listing(name: str, listing: "Listing[T]", print_one: Callable[[T], None], **filters: Any) -> None:
    from smf.domain.results import left_out

    as_json, notices = filters.pop("as_json"), left_out(listing.undated, name.removesuffix("s"))
    for line in notices:
        notice(line)
    if as_json:
        print_json({name: listing} | ({"undated": listing.undated, "notices": notices} if notices else {}))
    else:
        print_each(listing, print_one, _none_found(name, filters))


def print_retired(retired: Sequence["Retired"]) -> None:
    """What a write took out of force, and the way back."""
    for each in retired:
        say(f"{styled(each.status.capitalize() + ':', 'yellow')} {styled(one_line(each.text, 200))}")
        _detail("", "by", one_line(each.cause_text or "an edit of its source", 200))
        say(f"  {styled(each.ref, dim=True)}")
    if retired:
        say("If one of these still holds, `smf reinstate REF` puts it back.")


def _heading(indent: str, time: str | None, who: str, ref: str, status: str) -> None:
    parts = [
        styled(time[:10] if time else "undated", "cyan"),
        who and styled(who, bold=True),
        styled(ref, dim=True),
    ]
    if status not in _UNREMARKABLE:
        parts.append(styled(f"[{status}]", "red" if status == "overdue" else "yellow"))
    say(indent + "  ".join(filter(None, parts)))


def _detail(indent: str, label: str, value: str | None) -> None:
    if value:
        say(f"{indent}  {styled(label, 'yellow')}  {styled(value)}")


def _receipt(indent: str, evidence: tuple["Hit", ...], ref: str) -> None:
    if evidence and evidence[0].entity != ref.partition("#")[0]:
        say(f"{indent}  {styled('from  ' + evidence[0].ref, dim=True)}")
