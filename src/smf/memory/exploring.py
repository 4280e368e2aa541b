"""Reading on a screen, where everything comes a page at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from smf.domain.errors import BadInput
from smf.domain.levels import ALL_SCOPES
from smf.memory.base import MemoryBase

if TYPE_CHECKING:
    from smf.browse.directory import Directory
    from smf.browse.neighbourhood import Neighbourhood
    from smf.browse.pages import Page


class Exploring(MemoryBase):
    def directory(
        self,
        words: str = "",
        *,
        type: str | None = None,
        offset: int = 0,
        limit: int = 50,
        scope: str | None = None,
    ) -> Directory:
        """The entities whose title or alias holds every one of the words."""
        from smf.browse.directory import directory

        _check(offset, limit)
        return self._workspace.read(lambda view: directory(view, words, type, offset, limit), scope)

    def page(self, ref: str, *, offset: int | None = None, limit: int = 100) -> Page:
        """An entity with a stretch of its passages: by default the first, or those around the one named."""
        from smf.browse.pages import page

        _check(offset or 0, limit)
        workspace = self._workspace
        return workspace.read(lambda view: page(view, ref, offset, limit, workspace.now()), ALL_SCOPES)

    def neighbourhood(
        self,
        ref: str | None = None,
        *,
        type: str | None = None,
        words: str = "",
        offset: int = 0,
        limit: int = 30,
    ) -> Neighbourhood:
        """A sample of each type of neighbour, and how many there are. Without `ref`, around the busiest."""
        from smf.browse.neighbourhood import neighbourhood

        _check(offset, limit)
        folder = None if type is None else self._workspace.store.schema.resolve_type(type)[0].name
        return self._workspace.read(
            lambda view: neighbourhood(view, ref, folder, words, offset, limit), ALL_SCOPES
        )

    def complete(self, query: str, *, scope: str | None = None) -> str:
        """The query with its last word finished, for searching while someone types."""
        from smf.browse.completion import completed

        return self._workspace.read(lambda view: completed(view, query), scope)


def _check(offset: int, limit: int) -> None:
    if offset < 0 or limit < 1:
        raise BadInput("A page needs an offset of 0 or more, and a limit of 1 or more.")
