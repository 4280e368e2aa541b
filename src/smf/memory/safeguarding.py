"""Forgetting, access, scopes, the audit log and backups."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from smf.domain.errors import BadInput
from smf.domain.levels import ALL_SCOPES
from smf.index.references import resolve
from smf.index.view import View
from smf.memory.base import MemoryBase, StrPath, regenerate

if TYPE_CHECKING:
    from smf.domain.results import Access, Audited, BackedUp, Forgotten, Scope, Visibility


class Safeguarding(MemoryBase):
    def forget(
        self, ref: str, *, everywhere: bool = False, dry_run: bool = False, plan: str | None = None
    ) -> Forgotten:
        """Destroy a passage, fact, entity or person, with all that was drawn from it, and verify that.

        `everywhere` also takes the sentences that the report would list under `elsewhere`. With the `plan`
        of a dry run, it refuses to take anything but what that run showed.
        """
        from smf.edits.forget.run import forget

        return forget(self._workspace, ref, regenerate, everywhere=everywhere, dry_run=dry_run, plan=plan)

    def access(self) -> Access:
        """The listed people, and the mode and group of each audience's folder."""
        from smf.browse import access

        return self._workspace.read(access.overview, ALL_SCOPES)

    def visibility(self, ref: str) -> Visibility:
        """Who may read an entity."""
        from smf.browse import access

        return self._workspace.read(lambda view: access.visibility(view, resolve(view, ref)), ALL_SCOPES)

    def set_access(
        self,
        ref: str,
        *,
        level: str | None = None,
        readers: str | Iterable[str] = (),
        scope: str | None = None,
    ) -> Visibility:
        """Give an entity, and what was drawn from it, another level, named readers or another scope."""
        from smf.browse import access
        from smf.edits.reclassify import set_access

        named = (readers,) if isinstance(readers, str) else tuple(readers)
        done = set_access(self._workspace, ref, level, named, scope)
        with self._workspace.afterwards():
            regenerate(self._workspace)
        seen = self._workspace.read(lambda view: access.visibility(view, done.entity), ALL_SCOPES)
        return replace(seen, changed=done.changed, notes=done.notes)

    def set_person(
        self,
        name: str,
        *,
        clearance: str | None = None,
        groups: Iterable[str] | None = None,
        steward: bool | None = None,
    ) -> Access:
        """List a person in `smf.toml`, or change their entry there.

        A `steward` may forget, undo, rename and reclassify what others wrote, as far as they can read it.
        """
        from smf.workspace.administration import set_person

        set_person(self._workspace, name, clearance, None if groups is None else list(groups), steward)
        return self.access()

    def set_unix_group(self, audience: str, group: str) -> Access:
        """Open an audience's folder to one Unix group, and close it to everyone else."""
        from smf.workspace.administration import set_unix_group

        set_unix_group(self._workspace, audience, group)
        return self.access()

    def scopes(self) -> list[Scope]:
        from smf.browse import access

        workspace = self._workspace
        return workspace.read(lambda view: access.scopes(view, workspace.reader()), ALL_SCOPES)

    def retire_scope(self, scope: str) -> str:
        """Keep a scope out of every search that does not name it. Returns its stored name."""
        from smf.workspace.administration import set_retired

        return set_retired(self._workspace, scope, retired=True)

    def restore_scope(self, scope: str) -> str:
        from smf.workspace.administration import set_retired

        return set_retired(self._workspace, scope, retired=False)

    def audit(self, ref: str | None = None, *, limit: int = 50) -> list[Audited]:
        """The latest writes and deletions on this machine, newest first; with `ref`, those to one entity."""
        from smf.browse import access

        if limit < 1:
            raise BadInput("The limit must be at least 1.")

        def trail(view: View) -> list[Audited]:
            return list(islice(access.audit_trail(view, None if ref is None else resolve(view, ref)), limit))

        return self._workspace.read(trail, ALL_SCOPES)

    def backup(self, file: StrPath) -> BackedUp:
        """Write a tar archive of the memory as it is at one instant, with what is protected."""
        from smf.store.backup import write_archive
        from smf.workspace.administration import require_owner

        require_owner(self._workspace, "make a backup, which holds everything")
        return write_archive(self._workspace.store, file)
