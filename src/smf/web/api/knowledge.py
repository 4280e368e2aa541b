"""Decisions, commitments, their history and the review queue."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from starlette.responses import Response

from smf.domain.results import Closed, Commitment, Decision, History, Listing, Reviewed, ReviewItem
from smf.web.api.arguments import (
    Body,
    Day,
    Limit,
    Offset,
    Reading,
    Ref,
    Scope,
    SlowReading,
    Words,
    Writing,
)
from smf.web.replies import reply

router = APIRouter(tags=["knowledge"])


@dataclass(frozen=True, slots=True)
class Decisions:
    decisions: list[Decision]
    total: int
    undated: int = 0
    """Given when some were left out, because a date was asked for and they have none."""


@dataclass(frozen=True, slots=True)
class Commitments:
    commitments: list[Commitment]
    total: int
    overdue: int
    undated: int = 0


@dataclass(frozen=True, slots=True)
class Queue:
    items: list[ReviewItem]
    total: int


class Closing(Body):
    ref: Ref
    cancelled: bool = False


class Ruling(Body):
    item: Ref


async def _filter(
    all: bool = False,
    person: Words | None = None,
    topic: Words | None = None,
    since: Day = None,
    until: Day = None,
    as_of: Day = None,
    scope: Scope = "all",
) -> dict[str, Any]:
    return dict(all=all, person=person, topic=topic, since=since, until=until, as_of=as_of, scope=scope)  # noqa: C408


Filter = Annotated[dict[str, Any], Depends(_filter)]


def _listed(found: Listing[Any], **fields: Any) -> Response:
    return reply({**fields, "total": len(found)} | ({"undated": found.undated} if found.undated else {}))


@router.get("/decisions", response_model=Decisions)
def decisions(memory: SlowReading, wanted: Filter, offset: Offset = 0, limit: Limit = 100) -> Response:
    """Those in force, or with `all` every one; the newest first."""
    found = memory.decisions(**wanted)
    return _listed(found, decisions=found[::-1][offset : offset + limit])


@router.get("/commitments", response_model=Commitments)
def commitments(
    memory: SlowReading, wanted: Filter, overdue: bool = False, offset: Offset = 0, limit: Limit = 100
) -> Response:
    """The open ones, or with `all` every one; the soonest due first."""
    found = memory.commitments(**wanted, overdue=overdue)
    late = sum(each.overdue for each in found)
    return _listed(found, commitments=found[offset : offset + limit], overdue=late)


@router.post("/commitments/close", response_model=Closed)
def close_commitment(memory: Writing, body: Closing) -> Response:
    """Mark a commitment done or cancelled."""
    return reply(memory.close_commitment(body.ref, cancelled=body.cancelled))


@router.get("/history", response_model=History)
def history(memory: Reading, ref: Ref) -> Response:
    """What a decision, fact or passage replaced and was replaced by, oldest first."""
    return reply(memory.history(ref))


@router.get("/review", response_model=Queue)
def review(memory: SlowReading, offset: Offset = 0, limit: Limit = 100) -> Response:
    """What was too doubtful to act on, the likeliest first."""
    items = memory.review()
    return reply(Queue(items[offset : offset + limit], len(items)))


@router.post("/review/accept", response_model=Reviewed)
def accept(memory: Writing, body: Ruling) -> Response:
    """Act on an item of the review, by its id."""
    return reply(memory.accept(body.item))


@router.post("/review/reject", response_model=Reviewed)
def reject(memory: Writing, body: Ruling) -> Response:
    """Dismiss an item by its id or, by its reference, something that was wrongly extracted."""
    return reply(memory.reject(body.item))
