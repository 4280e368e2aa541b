"""The tools that only read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from smf.domain.errors import Refused
from smf.domain.facts import COMMITMENT, DECISION
from smf.domain.names import one_line
from smf.domain.results import left_out
from smf.mcp import budget, pages, replies
from smf.mcp.grant import Grant
from smf.recall.packing import excerpt

Limit = Annotated[int, Field(ge=1)]
Offset = Annotated[int, Field(ge=0)]
Feedback = Literal["useful", "unhelpful", "cited", "pin", "unpin"]

_MOST_ITEMS = 100
_MOST_TOKENS = 8_000
_LONGEST_HIT = 250
_PAGE_CHARACTERS = 10_000


def recall(
    grant: Grant,
    query: str,
    limit: Limit = 8,
    person: str | None = None,
    since: str | None = None,
    until: str | None = None,
    as_of: str | None = None,
    source: str | None = None,
) -> replies.Recalled:
    most = min(limit, _MOST_ITEMS)
    found = grant.memory.explain(
        query, most, person=person, since=since, until=until, as_of=as_of, source=source
    )
    terms = found.explanation.terms
    hits = [replace(hit, text=excerpt(hit.text, _LONGEST_HIT, terms)) for hit in found.hits]
    notes = ["Nothing matched. Other words, or fewer filters, may." * (not hits), *found.notices]
    note = " ".join(filter(None, notes)) or None
    return replies.Recalled.model_validate({"hits": hits, "undated": found.undated, "note": note})


def context(grant: Grant, query: str | None = None, tokens: Limit = 1_500) -> replies.Context:
    block = grant.memory.context((query or "").strip() or None, tokens=min(tokens, _MOST_TOKENS))
    empty = "Nothing matched." if query else "Nothing is recorded yet, or fits in so few tokens."
    return replies.Context(text=block.text, note=" ".join(block.notices) or (None if block.text else empty))


def read(grant: Grant, ref: str, offset: Offset = 0, feedback: Feedback | None = None) -> replies.Read:
    if feedback and grant.read_only:
        raise Refused("This server is read-only, so it takes no feedback.", "Call again without `feedback`.")
    shown = grant.memory.show(ref)
    if feedback:
        grant.memory.feedback(shown.ref, feedback)
    elif not (offset or grant.read_only):
        grant.memory.mark_read(shown.ref)
    # Whatever is read must not pass for current if it has been replaced.
    is_statement = "#" in shown.ref or grant.memory.schema.role_of(shown.type) in (DECISION, COMMITMENT)
    versions = grant.memory.history(shown.ref).history if is_statement else ()
    text, next_offset = budget.page_of(pages.page(shown, versions), offset, _PAGE_CHARACTERS)
    return replies.Read(
        ref=shown.ref,
        title=one_line(shown.title),
        time=shown.time,
        speaker=shown.speaker and one_line(shown.speaker),
        text=text,
        next_offset=next_offset,
    )


def list_type(grant: Grant, type: str, limit: Limit = 50, offset: Offset = 0) -> replies.Entities:
    return replies.Entities.model_validate(_paged("entities", grant.memory.list(type)[::-1], limit, offset))


def walk(
    grant: Grant, ref: str, depth: Limit = 1, relation: str | None = None, limit: Limit = 30
) -> replies.Walk:
    found = grant.memory.walk(ref, depth, limit=min(limit, _MOST_ITEMS), relation=relation)
    note = "There is more: name a relation, or walk from one of these." if found.truncated else None
    return replies.Walk.model_validate(found).model_copy(update={"note": note})


def history(grant: Grant, ref: str, limit: Limit = 20, offset: Offset = 0) -> replies.History:
    return replies.History.model_validate(_paged("history", grant.memory.history(ref).history, limit, offset))


def decisions(
    grant: Grant,
    topic: str | None = None,
    person: str | None = None,
    since: str | None = None,
    until: str | None = None,
    as_of: str | None = None,
    all: bool = False,
    limit: Limit = 20,
    offset: Offset = 0,
) -> replies.Decisions:
    found = grant.memory.decisions(all=all, person=person, topic=topic, since=since, until=until, as_of=as_of)
    undated = {"undated": found.undated, "note": " ".join(left_out(found.undated, "decision")) or None}
    return replies.Decisions.model_validate(_paged("decisions", found[::-1], limit, offset) | undated)


def commitments(
    grant: Grant,
    person: str | None = None,
    topic: str | None = None,
    overdue: bool = False,
    all: bool = False,
    limit: Limit = 20,
    offset: Offset = 0,
) -> replies.Commitments:
    found = grant.memory.commitments(all=all, person=person, topic=topic, overdue=overdue)
    return replies.Commitments.model_validate(_paged("commitments", found, limit, offset))


def _paged(name: str, items: Sequence[object], limit: int, offset: int) -> dict[str, Any]:
    return {name: items[offset : offset + min(limit, _MOST_ITEMS)], "total": len(items)}
