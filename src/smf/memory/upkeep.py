"""Looking after a memory."""

from dataclasses import replace

from smf.domain.levels import ALL_SCOPES
from smf.domain.results import Checked, Status, Synced
from smf.index import missing_links
from smf.index.view import View
from smf.ingest.captures import status_notes
from smf.memory.base import MemoryBase, regenerate
from smf.memory.sessions import save_captures

_LATEST_IMPORTS = 10
_MOST_NAMED = 20
_PARTLY_DONE = "What was repaired until then is kept."


class Upkeep(MemoryBase):
    def status(self) -> Status:
        """Where the memory is, what it holds and what is pending."""
        from smf.knowledge.retirements import in_words, untold

        status = self._workspace.read(self._status, ALL_SCOPES)
        if not (retired := untold(self._workspace, most=0)):
            return status
        heading = f"Not reported yet: {len(retired):,} replaced or closed. `smf sync` lists them, once."
        return replace(status, notes=(*status.notes, heading, *map(in_words, retired[-_MOST_NAMED:])))

    def sync(self, *, rebuild: bool = False, embed: bool = True) -> Synced:
        """Pick up every hand edit, protect what asks for it, repair links and finish pending work."""
        from smf.ingest import stages
        from smf.knowledge.retirements import watching
        from smf.upkeep.sync import sync

        workspace = self._workspace
        with workspace.in_steps(_PARTLY_DONE), watching(workspace) as retirements:
            save_captures(workspace)
            report = sync(workspace, regenerate, rebuild=rebuild)
            stages.follow_up(workspace, None, embed=embed)
            retirements.add_untold()
            retirements.add_stated()
        return replace(report, retired=retirements.report())

    def check(self, *, repair: bool = False) -> Checked:
        """Read every file and link, and report what is wrong."""
        from smf.upkeep.check import check

        with self._workspace.in_steps(_PARTLY_DONE):
            return check(self._workspace, regenerate, repair=repair)

    def _status(self, view: View) -> Status:
        from smf.ingest import stages

        workspace = self._workspace
        types, passages = view.counts()
        return Status(
            root=str(self.root),
            format=workspace.store.settings.format,
            schema=view.schema.name,
            identity=workspace.identity,
            entities=sum(types.values()),
            passages=passages,
            types=types,
            imports=tuple(view.imports(_LATEST_IMPORTS)),
            pending=stages.pending(workspace, view),
            notes=tuple(self._notes(view)),
        )

    def _notes(self, view: View) -> list[str]:
        from smf.edits.protect import unsettled
        from smf.ingest import stages

        notes = [f"{each.path} {each.problem}. {each.fix}" for _, each in unsettled(view, _MOST_NAMED)]
        if missing_links.are_lost(view.db):
            notes.append("Links are missing, as after a copy without symlinks. `smf sync` restores them.")
        notes += [*stages.notes(self._workspace, view), *status_notes(self._workspace.index.home)]
        if self._workspace.index.is_stand_in:
            notes.append("The index cannot be written here, so each run builds its own. Set SMF_INDEX_DIR.")
        return notes
