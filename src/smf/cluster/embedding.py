"""Embedding on workers."""

from collections.abc import Iterator, Sequence
from functools import partial

from smf.cluster.workers import Job, Unfit, Workers
from smf.domain.levels import ALL_SCOPES
from smf.index.vectors import Vectors, Waiting
from smf.index.view import View
from smf.ingest import embed
from smf.models.installed import find_models
from smf.workspace.workspace import Workspace

_LOT = 128


def embed_on(
    workers: Workers, workspace: Workspace, refs: Sequence[str], on_progress: embed.Progress | None
) -> None:
    """What waits with another level, audience or scope than these sources have is not sent."""
    if not (embedder := find_models().embedder):
        return
    model = embedder.identity
    embed.adopt(workspace, embedder)
    circles = workspace.read(partial(_circles_of, refs), ALL_SCOPES)
    total, done = workspace.read(lambda view: Vectors(view.db).pending(model, circles=circles)), 0
    for texts, made in workers.map(partial(_embed, model), _jobs(workspace, circles)):
        embed.keep(workspace, model, texts, made)
        done += len(texts)
        if on_progress:
            on_progress(min(done, total), total)


def _circles_of(refs: Sequence[str], view: View) -> frozenset[int]:
    numbers = (entity.number for ref in refs for entity in view.named(ref))
    return frozenset(view.db.value("SELECT circle FROM entities WHERE number = ?", one) for one in numbers)


def _jobs(workspace: Workspace, circles: frozenset[int]) -> Iterator[Job[list[Waiting], str]]:
    above = 0
    while texts := workspace.read(partial(_page, circles, above)):
        above = texts[-1].key
        yield Job(texts, [text.text for text in texts], 1)


def _page(circles: frozenset[int], above: int, view: View) -> list[Waiting]:
    return Vectors(view.db).waiting_in(circles, above, _LOT)


def _embed(model: str, text: str) -> embed.Embedded:
    """One text at a time keeps to one thread, as the other workers have the other cores."""
    embedder = find_models().embedder
    if not embedder or embedder.identity != model:
        raise Unfit("one has another embedding model")
    return embed.condensed(embedder.read_passages([text])[0])
