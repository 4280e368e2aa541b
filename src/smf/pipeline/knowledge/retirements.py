"""Telling a caller what their writes took out of force, in whichever stage that was decided."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from smf.browse.decisions import IN_FORCE, first_tellings, status_of
from smf.browse.standing import Standings
from smf.domain.readers import ALL_SCOPES
from smf.domain.results import Retired
from smf.domain.statements import Statement
from smf.index import statements
from smf.index.view import View
from smf.pipeline.workspace import Workspace

_watching: ContextVar[tuple["Retirements", ...]] = ContextVar("retirements", default=())


class Retirements:
    """What may have been retired. A write can fail or run twice, so `report` asks the memory what was."""

    def __init__(self) -> None:
        self.causes: dict[str, set[str]] = {}

    def report(self, workspace: Workspace) -> tuple[Retired, ...]:
        """Oldest first, and only what the caller may see."""
        with workspace.afterwards():
            if self.causes:
                return workspace.read(lambda view: tuple(self._retired(view)), ALL_SCOPES)
        return ()

    def _retired(self, view: View) -> Iterator[Retired]:
        standings = Standings(view)
        found: list[Statement] = []
        for ref in self.causes:
            located = view.cited(ref)
            meant = standings.of_passage(located) if located else []
            found += [statement for statement, _ in meant] or filter(None, [statements.find(view, ref)])
        for old, standing in first_tellings(standings, found):
            status = status_of(old, standing)
            causes = [standing.closed.other] if standing.closed else standing.replaced_by
            refs = (ref for each in (old, *standing.copies) for ref in (each.ref, *each.evidence[:1]))
            ours = {cause for ref in refs for cause in self.causes.get(ref, ())}
            # Whatever an earlier write retired was reported then.
            is_news = all(not ours.isdisjoint((cause.ref, *cause.evidence[:1])) for cause in causes)
            if status not in IN_FORCE and is_news:
                cause = (causes[0].ref, causes[0].text) if causes else (None, None)
                yield Retired(old.ref, old.kind, old.text, status, *cause)


@contextmanager
def watching() -> Iterator[Retirements]:
    """Collect what this thread's writes retire."""
    retirements = Retirements()
    token = _watching.set((*_watching.get(), retirements))
    try:
        yield retirements
    finally:
        _watching.reset(token)


def announce(old: str, cause: str | None = None) -> None:
    """Say that a write retires the statement `old`. With no cause, its own source has changed."""
    for retirements in _watching.get():
        retirements.causes.setdefault(old, set()).update(filter(None, [cause]))
