"""Importing sources, and taking an import back."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from threading import Event
from typing import TYPE_CHECKING, Any

from smf.domain.levels import DEFAULT_LEVEL, rank
from smf.domain.times import DateOrder
from smf.memory.base import MemoryBase, StrPath, When, iso, regenerate

# Every command loads Memory, and few of them import anything.
if TYPE_CHECKING:
    from smf.domain.results import Undone
    from smf.ingest.intake import Intake
    from smf.ingest.report import Ingested


class Importing(MemoryBase):
    def ingest(
        self,
        paths: StrPath | Iterable[StrPath],
        *more_paths: StrPath,
        level: str = DEFAULT_LEVEL,
        scope: str | None = None,
        me: str | None = None,
        at: When | None = None,
        format: str | None = None,
        date_order: DateOrder | None = None,
        dry_run: bool = False,
        embed: bool = True,
        jobs: int = 1,
        cluster: str | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        uploaded: bool = False,
    ) -> Ingested:
        """Import files and folders, adding only what is new.

        `on_progress` gets the work done and the total: first in bytes read, then in passages embedded.
        `jobs` spreads the work over so many processes, and `cluster` over the Dask scheduler at that address.
        `uploaded` says that the paths are temporary copies, so that a file is known again by its name.
        """
        from smf.cluster.hiring import hired
        from smf.cluster.parsing import read_on
        from smf.ingest.run import ingest, refuse_if_fruitless
        from smf.sources import ReadOptions

        given = [*_listed(paths), *more_paths]
        intake = replace(self._intake(level, scope, me, at, dry_run), uploaded=uploaded)
        options = ReadOptions(format, date_order, (str(self.root),))
        names = [os.path.abspath(path) for path in given]
        with hired(jobs, cluster, embed=embed and not dry_run) as workers:
            found = read_on(workers, given, options, on_progress)
            report = ingest(
                self._workspace,
                found,
                intake,
                names,
                embed=embed,
                on_progress=on_progress,
                workers=workers,
                regenerate=regenerate,
            )
        return refuse_if_fruitless(report)

    def watch(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        level: str = DEFAULT_LEVEL,
        scope: str | None = None,
        me: str | None = None,
        at: When | None = None,
        format: str | None = None,
        date_order: DateOrder | None = None,
        embed: bool = True,
        jobs: int = 1,
        cluster: str | None = None,
        stop: Event | None = None,
    ) -> Iterator[Ingested]:
        """Import now, and again whenever files are added or changed, until `stop` is set."""
        from smf.cluster.hiring import hired
        from smf.cluster.parsing import read_on
        from smf.ingest.run import ingest
        from smf.sources import ReadOptions
        from smf.sources.changes import changes

        given, exclude = _listed(paths), (str(self.root),)
        intake = self._intake(level, scope, me, at, False)
        with hired(jobs, cluster, embed=embed) as workers:
            for changed in changes(given, exclude, stop):
                options = ReadOptions(format, date_order, exclude, changed)
                found = read_on(workers, filter(os.path.exists, given), options)
                yield ingest(
                    self._workspace, found, intake, (), embed=embed, workers=workers, regenerate=regenerate
                )

    def ingest_messages(
        self,
        messages: Iterable[Mapping[str, Any]],
        name: str = "messages",
        *,
        level: str = DEFAULT_LEVEL,
        scope: str | None = None,
        me: str | None = None,
        at: When | None = None,
        embed: bool = True,
    ) -> Ingested:
        """Import turns that are in memory, shaped as native lines or as `role` and `content`."""
        from smf.ingest.run import ingest, refuse_if_fruitless
        from smf.sources import read_messages

        found, intake = read_messages(messages, name), self._intake(level, scope, me, at, False)
        return refuse_if_fruitless(
            ingest(self._workspace, found, intake, (), embed=embed, regenerate=regenerate)
        )

    def undo(self, import_id: str, *, dry_run: bool = False) -> Undone:
        """Remove what came from one import alone. What another import or a person added stays."""
        from smf.edits.undo import undo

        return undo(self._workspace, import_id, regenerate, dry_run=dry_run)

    def _intake(
        self, level: str, scope: str | None, me: str | None, at: When | None, dry_run: bool
    ) -> Intake:
        from smf.ingest.intake import Intake

        rank(level)
        me = self._workspace.gate.mask(me.strip()) if me else None
        return Intake(level, self._workspace.scope_for_writing(scope), me, iso(at), dry_run)


def _listed(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [os.path.expanduser(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
