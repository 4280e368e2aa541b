"""Saving something on purpose."""

from collections.abc import Iterable
from dataclasses import replace

from smf.domain.levels import DEFAULT_LEVEL
from smf.domain.results import Remembered
from smf.memory.base import MemoryBase, When, iso


class Remembering(MemoryBase):
    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        about: str | Iterable[str] | None = None,
        at: When | None = None,
        replaces: str | None = None,
        why: str | None = None,
        owner: str | None = None,
        due: When | None = None,
        closes: str | None = None,
        cancels: str | None = None,
        level: str = DEFAULT_LEVEL,
        scope: str | None = None,
    ) -> Remembered:
        """Save one statement. It is durable, and found by any process, when this returns."""
        from smf.pipeline import sync
        from smf.pipeline.notes import Note
        from smf.pipeline.remember import remember
        from smf.recall.similar import similar

        workspace = self._workspace
        subjects = (about,) if isinstance(about, str) else tuple(about or ())
        deadline = due if isinstance(due, str) else iso(due)
        note = Note(
            text,
            type,
            subjects,
            iso(at),
            replaces,
            closes,
            why,
            owner,
            deadline,
            level,
            workspace.scope_for_writing(scope),
            cancels,
        )
        saved = workspace.write(lambda draft: remember(draft, note))
        if "[[" in text or type:
            sync.link_names(workspace, [saved.ref.partition("#")[0]])
        return replace(saved, similar=workspace.read(lambda view: similar(view, saved.ref), scope))
