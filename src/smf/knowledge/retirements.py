"""Telling a person what their writes took out of force, in whichever stage that was decided.

Each retirement is noted on disk before it is written, so that one which an interruption or a background
process kept from being reported is reported later.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial

from smf.browse.decisions import IN_FORCE, first_tellings, status_of
from smf.browse.standing import Standings
from smf.domain.levels import ALL_SCOPES
from smf.domain.names import one_line
from smf.domain.passages import INFERRED, digest
from smf.domain.results import Edge, Retired
from smf.domain.statements import Statement
from smf.index import statements
from smf.index.graph import neighbours, stating
from smf.index.view import View
from smf.store.private import Notebook
from smf.workspace.workspace import Workspace

_UPDATES = "updates"
_watching: ContextVar[tuple["Retirements", ...]] = ContextVar("retirements", default=())


class Retirements:
    """What may have been retired. A write can fail or run twice, so `report` asks the memory what was."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._pairs: set[tuple[str, str]] = set()
        folder = f"{workspace.index.home}/retirements/{digest(workspace.identity or '')}"
        self._untold, self._told = Notebook(f"{folder}/untold"), Notebook(folder)

    def add(self, old: str, cause: str) -> None:
        """Note a possible retirement by the keys of its ends. An empty cause is an edit of the source."""
        self._pairs.add((old, cause))
        # Where this fails, a run that is not cut short still reports it.
        with suppress(OSError):
            self._untold.write(digest(old, cause), {"old": old, "cause": cause})

    def add_untold(self) -> None:
        """Take on what this person's earlier writes did not report."""
        if not self._untold.names():
            return
        # The lock keeps out the notes of a write that has not landed yet, which would look like failed ones.
        workspace = self._workspace
        with workspace.afterwards(), workspace.alone(), workspace.store.reading():
            records = list(map(self._untold.read, self._untold.names()))
            self._pairs.update((record["old"], record["cause"]) for record in records if record)

    def add_stated(self, made: Edge | None = None) -> None:
        """Take on the `updates` edges that people have stated, in a header or as a link, and that are news.

        With `made`, only that edge, which has just been stated.
        """
        stated = self._workspace.read(partial(_stated, only=made), ALL_SCOPES)
        told = {(new, old) for new, old in self._told.read(_UPDATES).get("edges", ())}
        for new, old in stated if made else stated - told:
            self.add(old, new)
        if (now := stated | told if made or self._workspace.fixed_scope else stated) != told:
            with suppress(OSError):
                self._told.write(_UPDATES, {"edges": sorted(now)})

    def report(self, most: int | None = None) -> tuple[Retired, ...]:
        """What really was retired and the caller may see, the oldest first.

        It then counts as reported, unless there is more than `most` of it.
        """
        retired: tuple[Retired, ...] = ()
        if not self._pairs:
            return retired
        with self._workspace.afterwards():
            retired, told = self._workspace.read(
                lambda view: (self._found(view), self._seen(view)), ALL_SCOPES
            )
            # Inside another `watching`, it is that one's report which reaches the user.
            if not _watching.get() and (most is None or len(retired) <= most):
                for pair in told:
                    with suppress(OSError):
                        self._untold.remove(digest(*pair))
        return retired

    def _seen(self, view: View) -> list[tuple[str, str]]:
        """The notes that this reader could check. A fixed scope or a partial index leaves some for later."""
        if not view.index.complete:
            return []
        return [pair for pair in self._pairs if not self._workspace.fixed_scope or _refs(view, pair[0])]

    def _found(self, view: View) -> tuple[Retired, ...]:
        standings = Standings(view)
        causes: dict[str, set[str]] = {}
        for key, cause_key in sorted(self._pairs):
            for ref in _refs(view, key):
                causes.setdefault(ref, set()).update(_refs(view, cause_key))
        found: list[Statement] = []
        for ref in causes:
            located = view.cited(ref)
            meant = standings.of_passage(located) if located else []
            found += [statement for statement, _ in meant] or filter(None, [statements.find(view, ref)])
        retired = []
        for old, standing in first_tellings(standings, found):
            status = status_of(old, standing)
            ended_by = [standing.closed.other] if standing.closed else standing.replaced_by
            refs = (ref for each in (old, *standing.copies) for ref in (each.ref, *each.evidence[:1]))
            ours = {cause for ref in refs for cause in causes.get(ref, ())}
            # Whatever an earlier write retired was reported then.
            is_news = all(not ours.isdisjoint((cause.ref, *cause.evidence[:1])) for cause in ended_by)
            if status not in IN_FORCE and is_news:
                cause = (ended_by[0].ref, ended_by[0].text) if ended_by else (None, None)
                retired.append(Retired(old.ref, old.kind, old.text, status, *cause))
        return tuple(retired)


@contextmanager
def watching(workspace: Workspace) -> Iterator[Retirements]:
    """Collect what this thread's writes retire. Whatever is not then reported stays untold."""
    retirements = Retirements(workspace)
    token = _watching.set((*_watching.get(), retirements))
    try:
        yield retirements
    finally:
        _watching.reset(token)


def announce(old: Statement, cause: Statement | None = None) -> None:
    """Say that a write retires `old`. With no cause, its own source has changed."""
    for retirements in _watching.get():
        retirements.add(_key(old), _key(cause) if cause else "")


def untold(workspace: Workspace, most: int) -> tuple[Retired, ...]:
    """What earlier writes did not report. It stays untold if there is more than `most` of it."""
    retirements = Retirements(workspace)
    retirements.add_untold()
    return retirements.report(most)


def in_words(retired: Retired) -> str:
    """One line, for where there is no room for a full report."""
    cause = f'"{one_line(retired.cause_text)}"' if retired.cause_text else "an edit of its source"
    line = f'{retired.status.capitalize()}: "{one_line(retired.text)}", by {cause}.'
    return "".join(filter(str.isprintable, f"{line} If it still holds, run `smf reinstate {retired.ref}`."))


def _key(statement: Statement) -> str:
    """Names a statement by its id, since a reference holds words that must not outlive `forget`."""
    return f"{statement.entity.id}#{statement.id}"


def _refs(view: View, key: str) -> list[str]:
    entity_id, _, inner = key.partition("#")
    return [f"{each.ref}#{inner}" if inner else each.ref for each in view.with_id(entity_id)]


def _stated(view: View, only: Edge | None) -> set[tuple[str, str]]:
    """The keys of the new and the old end of each stated `updates` edge."""
    relations = (_UPDATES, view.schema.inverse(_UPDATES))
    found = set()
    for end in view.named(only.source) if only else stating(view, relations):
        for near in (near for relation in relations for near in neighbours(view, end, relation=relation)):
            is_meant = only is None or (near.relation, near.entity.ref) == (only.relation, only.target)
            if is_meant and near.origin != INFERRED:
                new, old = (end, near.entity) if near.relation == _UPDATES else (near.entity, end)
                found.add((f"{new.id}#", f"{old.id}#"))
    return found
