"""Importing what the request itself carries. No route takes a path on the server."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import anyio
from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from smf.domain.errors import BadInput
from smf.domain.results import Undone
from smf.domain.times import DateOrder
from smf.ingest.report import Ingested
from smf.store.files import storage_errors
from smf.web.api.arguments import Asking, Body, Level, SlowWriting, Words, Writing
from smf.web.jobs import Job, Jobs
from smf.web.replies import reply
from smf.web.uploads import upload_folder

router = APIRouter(tags=["imports"])

_LONGEST_NAME = 240
_GLANCE_SECONDS = 0.02
_FILE = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
_RUNNING: dict[int | str, dict[str, Any]] = {202: {"model": Job, "description": "It is still running."}}


class Upload(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, description="The file's name, without a folder.")
    level: Level = "internal"
    scope: Words | None = None
    at: Words | None = Field(None, description="The date of sources that have none.")
    date_order: DateOrder | None = None
    dry_run: bool = False
    wait: float = Field(20, ge=0, le=600, description="Seconds to wait for the end before answering 202.")


class Messages(Body):
    messages: list[dict[str, Any]]
    name: Words = "messages"
    level: Level = "internal"
    scope: Words | None = None
    at: Words | None = None


class Undoing(Body):
    import_id: Words = Field(alias="import")
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class _Spooled:
    file: Path
    cleanup: ExitStack


@router.post("/imports", response_model=Job, responses=_RUNNING, openapi_extra={"requestBody": _FILE})
async def upload(
    request: Request, memory: SlowWriting, caller: Asking, given: Annotated[Upload, Query()]
) -> Response:
    """Import the file or zip that is the request's body."""
    jobs: Jobs = request.app.state.jobs
    jobs.check_room(caller)
    spooled = await _spool(request, given.name)

    def work(on_progress: Callable[[int, int], None]) -> Ingested:
        with spooled.cleanup:
            options = given.model_dump(exclude={"name", "wait"})
            return memory.ingest(spooled.file, on_progress=on_progress, uploaded=True, **options)

    name, deadline = jobs.start(caller, work), time.monotonic() + given.wait
    while (job := jobs.get(caller, name)).running and time.monotonic() < deadline:
        await anyio.sleep(_GLANCE_SECONDS)
    return reply(job.failure or job, job.status)


@router.get("/imports/{job}", response_model=Job)
async def progress(request: Request, caller: Asking, job: str) -> Response:
    """How far one of your own uploads is."""
    return reply(request.app.state.jobs.get(caller, job))


@router.post("/messages", response_model=Ingested)
def ingest_messages(memory: Writing, body: Messages) -> Response:
    """Import turns, shaped as native lines or as `role` and `content`. Only new ones are stored."""
    return reply(memory.ingest_messages(**body.model_dump(), embed=False))


@router.post("/undo", response_model=Undone)
def undo(memory: Writing, body: Undoing) -> Response:
    """Remove what came from one import alone."""
    return reply(memory.undo(body.import_id, dry_run=body.dry_run))


async def _spool(request: Request, name: str) -> _Spooled:
    """Two folders deep, because a reader may look that far up for the rest of an export."""
    is_plain = name not in (".", "..") and not any(letter in "/\\" or letter < " " for letter in name)
    if not is_plain or len(name.encode()) > _LONGEST_NAME:
        raise BadInput(
            "That is not a file's name.", f"Give one of up to {_LONGEST_NAME} bytes, with no folder."
        )
    with storage_errors("keep the upload"), ExitStack() as cleanup:
        file = Path(cleanup.enter_context(upload_folder()), "web", "uploads", name)
        file.parent.mkdir(parents=True)
        try:
            async with await anyio.open_file(file, "wb") as output:
                async for chunk in request.stream():
                    await output.write(chunk)
        except ClientDisconnect:
            raise BadInput("The upload broke off.", "Nothing was stored.") from None
        return _Spooled(file, cleanup.pop_all())
