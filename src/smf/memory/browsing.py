"""Reading by reference."""

import builtins

from smf.browse import paths
from smf.domain.levels import ALL_SCOPES
from smf.domain.results import Listed, Route, Shown, Walk
from smf.memory.base import MemoryBase


class Browsing(MemoryBase):
    def show(self, ref: str) -> Shown:
        """An entity, or one passage of it with its neighbours."""
        from smf.browse import entities

        return self._workspace.read(lambda view: entities.show(view, ref, self._workspace.now()), ALL_SCOPES)

    def list(self, type: str, *, scope: str | None = None) -> builtins.list[Listed]:
        """The entities of a type or subtype, oldest first."""
        from smf.browse import entities

        return self._workspace.read(lambda view: entities.list_type(view, type), scope)

    def walk(
        self, ref: str, depth: int = 1, *, limit: int = paths.MOST_ENTITIES, relation: str | None = None
    ) -> Walk:
        """What lies within `depth` edges, nearest first."""
        return self._workspace.read(lambda view: paths.walk(view, ref, depth, limit, relation), ALL_SCOPES)

    def path(self, source: str, target: str) -> Route:
        """A shortest way from one entity to another."""
        return self._workspace.read(lambda view: paths.path(view, source, target), ALL_SCOPES)
