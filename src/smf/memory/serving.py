"""What an agent's loop, a hook or a server needs beside reading and writing."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from smf.domain.schema import Schema
from smf.ingest.captures import CaptureQueue, Captures
from smf.memory.base import MemoryBase
from smf.memory.sessions import Session, save_captures


class Serving(MemoryBase):
    @property
    def schema(self) -> Schema:
        return self._workspace.store.schema

    @property
    def is_indexed(self) -> bool:
        """False while reads answer from part of the memory, which only `limit_waiting` allows."""
        with self._workspace.alone():
            return self._workspace.index.complete

    @property
    def background_lock(self) -> Path | None:
        """The file that a process locks while it runs `catch_up`; None if nothing it did would last."""
        index = self._workspace.index
        return None if index.is_stand_in else Path(index.home, "background.lock")

    def session(self, name: str | None = None) -> Session:
        """A conversation with an agent. The same name continues it, in any process."""
        return Session(self._workspace, name or os.urandom(8).hex())

    def captures(self) -> Captures:
        return CaptureQueue(self._workspace.index.home).summary()

    def limit_waiting(self, *, indexing: float | None = None, locks: float | None = None) -> None:
        """In seconds: how long a read indexes before it answers partially, and how long a lock is awaited."""
        workspace = self._workspace
        if indexing is not None:
            workspace.indexing_seconds = indexing
        if locks is not None:
            workspace.store.lock.patience = workspace.index.lock.patience = locks

    def catch_up(self) -> None:
        """Save the queued captures, and finish the index."""
        from smf.upkeep.keeper import finish_indexing

        save_captures(self._workspace)
        finish_indexing(self._workspace)

    def kept_fresh(self, *, chores: bool = True) -> AbstractContextManager[None]:
        """For a process that stays open: threads follow hand edits and do the regular chores."""
        from smf.upkeep.keeper import kept_fresh

        return kept_fresh(self._workspace, self._chores() if chores else ())

    def _chores(self) -> list[Callable[[], object]]:
        """Each is called about once a minute, and returns at once when it has nothing to do."""
        return [self._garden_if_due, self._embed_what_waits]

    def _garden_if_due(self) -> None:
        from smf.upkeep.schedule import claim_if_due

        if claim_if_due(self._workspace):
            from smf.upkeep.garden.run import garden

            garden(self._workspace, dry_run=False)

    def _embed_what_waits(self) -> None:
        from smf.ingest import embed
        from smf.models.installed import find_models

        embed.embed_pending(self._workspace, find_models())
