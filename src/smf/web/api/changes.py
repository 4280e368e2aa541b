"""Saving, correcting and forgetting."""

from typing import Literal

from fastapi import APIRouter
from starlette.responses import Response

from smf.domain.results import Edge, Forgotten, Linked, Remembered, Renamed
from smf.upkeep.results import Strength
from smf.web.api.arguments import Body, Level, Ref, Words, Writing
from smf.web.replies import reply

router = APIRouter(tags=["changes"])


class Statement(Body):
    text: str
    why: str | None = None
    owner: Words | None = None
    due: Words | None = None
    at: Words | None = None


class Saving(Statement):
    type: Words | None = None
    about: list[Words] | Words | None = None
    replaces: Ref | None = None
    closes: Ref | None = None
    cancels: Ref | None = None
    level: Level = "internal"
    scope: Words | None = None


class Correction(Statement):
    ref: Ref


class Reinstating(Body):
    ref: Ref


class Renaming(Body):
    ref: Ref
    name: Words


class Linking(Body):
    source: Ref
    relation: Words
    target: Ref


class Forgetting(Body):
    ref: Ref
    everywhere: bool = False
    dry_run: bool = False
    plan: Words | None = None


class Feedback(Body):
    ref: Ref
    kind: Literal["useful", "unhelpful", "read", "cited", "pin", "unpin"] = "useful"


@router.post("/remember", response_model=Remembered)
def remember(memory: Writing, body: Saving) -> Response:
    """Save one statement. It is durable when this answers, and sending it again stores nothing."""
    return reply(memory.remember(**body.model_dump()))


@router.post("/correct", response_model=Remembered)
def correct(memory: Writing, body: Correction) -> Response:
    """Put right a statement's words. It keeps its readers and, unless they are given, who, when and why."""
    return reply(memory.correct(**body.model_dump()))


@router.post("/reinstate", response_model=Remembered)
def reinstate(memory: Writing, body: Reinstating) -> Response:
    """Say that a replaced statement is still in force, or reopen a commitment."""
    return reply(memory.reinstate(body.ref))


@router.post("/rename", response_model=Renamed)
def rename(memory: Writing, body: Renaming) -> Response:
    """Give an entity a new title. Its old reference still resolves."""
    return reply(memory.rename(body.ref, body.name))


@router.post("/link", response_model=Linked)
def link(memory: Writing, body: Linking) -> Response:
    """State an edge."""
    return reply(memory.link(body.source, body.relation, body.target))


@router.post("/unlink", response_model=Edge)
def unlink(memory: Writing, body: Linking) -> Response:
    """Take an edge away."""
    return reply(memory.unlink(body.source, body.relation, body.target))


@router.post("/forget", response_model=Forgotten)
def forget(memory: Writing, body: Forgetting) -> Response:
    """Destroy something and all that was drawn from it; with `dry_run`, only say what would go."""
    return reply(memory.forget(**body.model_dump()))


@router.post("/feedback", response_model=Strength)
def feedback(memory: Writing, body: Feedback) -> Response:
    """Say what something is to you. It changes only your own results."""
    return reply(memory.feedback(body.ref, body.kind))
