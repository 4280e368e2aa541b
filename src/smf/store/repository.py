"""Asking git about the repository that a memory is in."""

import os
import subprocess
from collections.abc import Iterable

from smf.domain.errors import StorageError
from smf.store.git import find_git_folder

_PATIENCE_SECONDS = 120
# Git gives these to a hook relative to where the hook starts.
_PATH_VARIABLES = ("GIT_INDEX_FILE", "GIT_DIR", "GIT_WORK_TREE")


class Repository:
    """Paths are relative to the folder that it was asked about."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        paths = {name: os.path.abspath(os.environ[name]) for name in _PATH_VARIABLES if os.environ.get(name)}
        # In a linked worktree a hook gets GIT_DIR alone, which would make any folder look like the top.
        if "GIT_DIR" in paths:
            paths.setdefault("GIT_WORK_TREE", os.getcwd())
        self._environment = {**os.environ, **paths, "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}

    @classmethod
    def around(cls, folder: str) -> "Repository | None":
        return cls(folder) if find_git_folder(folder) else None

    def ask(self, *arguments: str, given: bytes = b"") -> bytes | None:
        """None if git says no, or is not installed."""
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.folder,
                env=self._environment,
                input=given,
                capture_output=True,
                timeout=_PATIENCE_SECONDS,
            )
        except FileNotFoundError:
            return None
        except subprocess.TimeoutExpired:
            raise StorageError(
                f"`git {arguments[0]}` did not answer in {self.folder}.", "Try again."
            ) from None
        return done.stdout if done.returncode == 0 else None

    def line(self, *arguments: str) -> str:
        return os.fsdecode(self.ask(*arguments) or b"").removesuffix("\n")

    def words(self, *arguments: str) -> list[str]:
        """The answer of a command that was given `-z`."""
        return os.fsdecode(self.ask(*arguments) or b"").split("\0")[:-1]

    def commit(self, revision: str) -> str:
        return self.line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def blobs(self, commit: str, folder: str) -> dict[str, str]:
        """The object id of each file that a commit has under a folder."""
        entries = (entry.partition("\t") for entry in self.words("ls-tree", "-r", "-z", commit, "--", folder))
        return {path: details.split()[2] for details, _, path in entries if " blob " in details}

    def contents(self, objects: Iterable[str]) -> dict[str, bytes]:
        """By the names given, which are ids or `COMMIT:./PATH`. What git does not have is left out."""
        wanted = sorted({name for name in objects if "\n" not in name})
        answer = self.ask("cat-file", "--batch", given=os.fsencode("\n".join([*wanted, ""]))) or b""
        found, at = {}, 0
        for name in wanted if answer else ():
            start = answer.index(b"\n", at) + 1
            size, at = answer[at:start].split()[-1], start
            if size.isdigit():
                found[name] = answer[start : start + int(size)]
                at += int(size) + 1
        return found
