"""Telling a caller what their writes took out of force, in whichever stage that was decided."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from smf.browse.decisions import IN_FORCE, commitment_status, first_tellings
from smf.browse.standing import Standings
from smf.domain.facts import COMMITMENT
from smf.domain.knowledge import OPEN
from smf.domain.readers import ALL_SCOPES
from smf.domain.results import Retired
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
        return workspace.read(lambda view: tuple(self._retired(view)), ALL_SCOPES) if self.causes else ()

    def _retired(self, view: View) -> Iterator[Retired]:
        found = list(filter(None, (statements.find(view, ref) for ref in self.causes)))
        for old, standing in first_tellings(Standings(view), found):
            status = commitment_status(old, standing) if old.kind == COMMITMENT else standing.status
            causes = [standing.closed.other] if standing.closed else standing.replaced_by
            ours = {ref for each in (old, *standing.copies) for ref in self.causes.get(each.ref, ())}
            # Whatever an earlier write retired was reported then.
            is_news = all(not ours.isdisjoint((cause.ref, *cause.evidence[:1])) for cause in causes)
            if status not in (*IN_FORCE, OPEN) and is_news:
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
