"""Correcting names and edges."""

from dataclasses import replace

from smf.domain.results import Edge, Linked, Renamed
from smf.memory.base import MemoryBase


class Editing(MemoryBase):
    def link(self, source: str, relation: str, target: str) -> Linked:
        """State an edge; its inverse comes with it. One that `updates` a statement supersedes it."""
        from smf.knowledge import links
        from smf.knowledge.retirements import Retirements

        workspace, retirements = self._workspace, Retirements(self._workspace)
        linked = workspace.write(lambda draft: links.link(draft, source, relation, target))
        if not linked.unchanged:
            with workspace.afterwards():
                retirements.add_stated(linked)
        return replace(linked, retired=retirements.report())

    def unlink(self, source: str, relation: str, target: str) -> Edge:
        from smf.knowledge import links

        return self._workspace.write(lambda draft: links.unlink(draft, source, relation, target))

    def rename(self, ref: str, name: str) -> Renamed:
        """Give an entity a new title and slug; the old reference still resolves."""
        from smf.workspace.rename import rename

        return self._workspace.write(lambda draft: rename(draft, ref, name))
