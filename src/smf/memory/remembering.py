"""Saving something on purpose."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from smf.domain.levels import ALL_SCOPES, DEFAULT_LEVEL
from smf.domain.results import Remembered
from smf.memory.base import MemoryBase, When, iso
from smf.workspace.draft import Draft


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
        """Save one statement. It is durable, and found by any process, when this returns.

        One that `replaces`, `closes` or `cancels` another is kept at least as closely as that one.
        """
        from smf.knowledge.remember import remember
        from smf.workspace.notes import Note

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
        return self._save(lambda draft: remember(draft, note), scope, links="[[" in text or bool(type))

    def _save(
        self,
        action: Callable[[Draft], Remembered],
        scope: str | None = None,
        *,
        links: bool = False,
        compares: bool = True,
    ) -> Remembered:
        """Write, and then say where the statement stands, what it retired and what is like it."""
        from smf.knowledge.retirements import watching
        from smf.recall.similar import placed, similar
        from smf.workspace import derived

        workspace = self._workspace
        with watching(workspace) as retirements:
            saved = workspace.write(action)
        if links:
            derived.link_names(workspace, [saved.ref.partition("#")[0]])
        with workspace.afterwards():
            saved = replace(saved, retired=retirements.report())
            saved = workspace.read(partial(placed, saved=saved), ALL_SCOPES)
            if compares:
                saved = replace(saved, similar=workspace.read(partial(similar, ref=saved.ref), scope))
        return saved
