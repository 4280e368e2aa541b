"""Who is asking, and how the memory is doing."""

from dataclasses import dataclass, fields
from typing import Literal

from fastapi import APIRouter, Request
from starlette.responses import Response

from smf.domain.errors import Refused
from smf.domain.results import Import, Retired
from smf.upkeep.results import Gardened, Report
from smf.web.api.arguments import Asking, Body, Limit, Reading, Ref, SlowReading, SlowWriting
from smf.web.replies import reply

router = APIRouter(tags=["upkeep"])

ReportName = Literal[
    "ranked", "fading", "communities", "important", "orphans", "dangling", "similar", "summary"
]


@dataclass(frozen=True, slots=True)
class Kind:
    name: str
    role: str | None
    description: str


@dataclass(frozen=True, slots=True)
class Me:
    identity: str | None
    """None for the owner."""
    clearance: str
    read_only: bool
    has_token: bool
    types: list[Kind]
    upload_megabytes: int


@dataclass(frozen=True, slots=True)
class Holdings:
    entities: int
    passages: int
    types: dict[str, int]
    imports: tuple[Import, ...]
    pending: dict[str, int]
    indexed: bool
    notes: tuple[str, ...]
    """About the server's machine and models, and so for its owner only."""


@dataclass(frozen=True, slots=True)
class Tended(Gardened):
    retired: tuple[Retired, ...]
    """What the pending work replaced or closed."""


class Gardening(Body):
    dry_run: bool = False


@router.get("/me", response_model=Me)
def me(request: Request, memory: Reading, caller: Asking) -> Response:
    """Who the server takes you for, and the types of this memory."""
    types = [Kind(kind.name, kind.role, kind.description) for kind in memory.schema.types.values()]
    megabytes = request.app.state.options.upload_megabytes
    return reply(Me(caller.identity, memory.clearance, caller.read_only, caller.has_token, types, megabytes))


@router.get("/status", response_model=Holdings)
def status(memory: Reading, caller: Asking) -> Response:
    """How much you can see, the latest imports, and what work is pending."""
    held = memory.status()
    notes = held.notes if caller.is_owner else ()
    return reply(
        Holdings(
            held.entities, held.passages, held.types, held.imports, held.pending, memory.is_indexed, notes
        )
    )


@router.get("/reports/{report}", response_model=Report)
def inspect(
    memory: SlowReading,
    report: ReportName,
    subject: Ref | None = None,
    zone: Literal["hot", "warm", "cold"] | None = None,
    limit: Limit = 20,
) -> Response:
    """A report of `smf inspect`."""
    return reply(memory.inspect(report, subject, limit=limit, zone=zone))


@router.post("/garden", response_model=Tended)
def garden(memory: SlowWriting, caller: Asking, body: Gardening) -> Response:
    """Finish pending work and run the gardener. It touches everything, so it is the owner's to ask for."""
    if not caller.is_owner:
        raise Refused("Only the memory's owner may run the gardener.", "The server also runs it by itself.")
    retired = () if body.dry_run else memory.sync().retired
    gardened = memory.garden(dry_run=body.dry_run)
    return reply(
        Tended(**{each.name: getattr(gardened, each.name) for each in fields(gardened)}, retired=retired)
    )
