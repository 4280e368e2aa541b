"""Searching, and reading entities and the graph."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import Response

from smf.browse.entities import Directory, Page
from smf.browse.graph import Neighbourhood
from smf.domain.results import Hit
from smf.recall.request import Context, Explanation
from smf.web.api.arguments import Day, Limit, Offset, Reading, Ref, Scope, Words
from smf.web.replies import reply

router = APIRouter(tags=["reading"])

_PARTIAL = "The memory is still being indexed, so some results may be missing."


@dataclass(frozen=True, slots=True)
class Found:
    query: str
    """What was searched for."""
    hits: tuple[Hit, ...]
    notices: tuple[str, ...]
    explanation: Explanation
    undated: int
    """How many passages were left out because a date was asked for and they have none."""


@router.get("/recall", response_model=Found)
def recall(
    memory: Reading,
    query: Words,
    limit: Limit = 10,
    person: Words | None = None,
    source: Ref | None = None,
    since: Day = None,
    until: Day = None,
    as_of: Day = None,
    mode: Words | None = None,
    scope: Scope = "all",
    typing: Annotated[bool, Query(description="The last word may be unfinished.")] = False,
) -> Response:
    """The passages that best answer a query, and why each ranked where it did."""
    query = memory.complete(query, scope=scope) if typing else query
    found = memory.explain(
        query, limit, mode=mode, person=person, source=source, since=since, until=until, as_of=as_of,
        scope=scope, disable=("learner",) * typing,
    )  # fmt: skip
    notices = found.notices if memory.is_indexed else (*found.notices, _PARTIAL)
    return reply(Found(query, found.hits, notices, found.explanation, found.undated))


@router.get("/context", response_model=Context)
def context(
    memory: Reading,
    query: Words | None = None,
    tokens: Annotated[int, Query(ge=1, le=100_000)] = 1_500,
    as_of: Day = None,
    scope: Scope = "all",
) -> Response:
    """A block of quotations for a prompt. Without a query, what is in force now."""
    return reply(memory.context(query, tokens, as_of=as_of, scope=scope))


@router.get("/entities", response_model=Directory)
def entities(
    memory: Reading,
    words: Words = "",
    type: Words | None = None,
    offset: Offset = 0,
    limit: Limit = 50,
    scope: Scope = "all",
) -> Response:
    """The entities whose name holds every one of the words."""
    return reply(memory.directory(words, type=type, offset=offset, limit=limit, scope=scope))


@router.get("/entity", response_model=Page)
def entity(memory: Reading, ref: Ref, offset: Offset | None = None, limit: Limit = 100) -> Response:
    """An entity with a stretch of its passages, around the one that the reference names."""
    return reply(memory.page(ref, offset=offset, limit=limit))


@router.get("/graph", response_model=Neighbourhood)
def graph(
    memory: Reading,
    ref: Ref | None = None,
    type: Words | None = None,
    words: Words = "",
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=200)] = 30,
) -> Response:
    """Some neighbours of each type, and how many there are. Without `ref`, around the busiest entity."""
    return reply(memory.neighbourhood(ref, type=type, words=words, offset=offset, limit=limit))
