"""Opening and closing a memory."""

import codecs
import os
import sys
from datetime import date
from pathlib import Path
from typing import Self

from smf.domain.errors import BadInput, NotFound
from smf.domain.times import normalise
from smf.store import root as roots
from smf.store.files import storage_errors
from smf.store.settings import DEFAULT_SCHEMA
from smf.workspace.workspace import Clock, Workspace, local_clock

StrPath = str | os.PathLike[str]
When = str | date


class MemoryBase:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @classmethod
    def open(
        cls,
        root: StrPath | None = None,
        *,
        create: bool = False,
        identity: str | None = None,
        scope: str | None = None,
        schema: StrPath = DEFAULT_SCHEMA,
        clock: Clock = local_clock,
    ) -> Self:
        """Open the memory in a folder: by default SMF_ROOT, else the nearest enclosing one, else `~/.memory`.

        `identity` narrows reading to what that person may see. `scope` fixes the scope of every read and
        write. `schema` is for a memory that `create` makes.
        """
        if codecs.lookup(sys.getfilesystemencoding()).name != "utf-8":
            raise BadInput("smf names its files in UTF-8, and this Python does not.", "Set PYTHONUTF8=1.")
        folder = roots.locate(root)
        with storage_errors(f"open a memory in {folder}"):
            if not roots.exists(folder):
                if not create:
                    raise NotFound(
                        f"There is no memory in {folder}.", "`smf init`, or the first write, makes one."
                    )
                roots.create(folder, os.fspath(schema))
        return cls(Workspace(folder, identity, scope, clock))

    @staticmethod
    def locate(root: StrPath | None = None) -> Path:
        """The folder that `open` would use."""
        return Path(roots.locate(root))

    @staticmethod
    def exists(root: StrPath | None = None) -> bool:
        with storage_errors("look for a memory"):
            return roots.exists(roots.locate(root))

    @property
    def root(self) -> Path:
        return Path(self._workspace.store.root)

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


def iso(when: When | None) -> str | None:
    return None if when is None else normalise(when)


def regenerate(workspace: Workspace) -> None:
    """Take what has been erased or protected out of compiled pages. Only that loads the wiki's code."""
    from smf.wiki.compiling import refresh

    refresh(workspace)
