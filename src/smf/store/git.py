"""Noticing that git has changed the files, without running git."""

import os
from collections.abc import Sequence

_MOST_PATHS = 500
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def find_git_folder(start: str) -> str | None:
    """The `.git` folder that governs a path; for a worktree, the one its `.git` file names."""
    folder = start
    while not os.path.exists(f"{folder}/.git"):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None
    if os.path.isdir(f"{folder}/.git"):
        return f"{folder}/.git"
    return os.path.normpath(os.path.join(folder, _first_line(f"{folder}/.git").removeprefix("gitdir: ")))


def head(start: str) -> str:
    """Text that differs after a pull, merge, checkout or reset."""
    git = find_git_folder(start)
    if git is None:
        return ""
    pointer = _first_line(f"{git}/HEAD")
    common = os.path.join(git, _first_line(f"{git}/commondir"))
    branch = _first_line(f"{common}/{pointer.removeprefix('ref: ')}")
    # A packed or reftable branch has no file of its own, and a merge that conflicts moves nothing.
    watched = (
        f"{common}/packed-refs",
        f"{common}/reftable/tables.list",
        f"{git}/MERGE_HEAD",
        f"{git}/ORIG_HEAD",
    )
    return " ".join(
        [pointer, branch, *(str(os.stat(path).st_mtime_ns) for path in watched if os.path.exists(path))]
    )


def _first_line(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline().strip()
    except OSError:
        return ""


def history_holds(root: str, paths: Sequence[str], texts: Sequence[str] = ()) -> bool | None:
    """Whether git holds any of these entities, or with `texts`, one of those in any version of them.

    None if git could not be asked, as when it refuses a repository that another user owns.
    """
    if not paths or find_git_folder(root) is None:
        return False
    # An entity keeps its suffix when it is renamed, and the rest of its name when its id changes.
    stems = [path.rpartition("-") for path in paths if "-" in path]
    wanted = [f":(glob){os.path.dirname(stem)}/*-{suffix}/**" for stem, _, suffix in stems]
    wanted += [f":(glob){stem}-*/**" for stem, _, _ in stems if texts]
    wanted += [f":(literal){path}{ending}" for path in paths for ending in ("", ".md")]
    wanted = wanted if len(wanted) < _MOST_PATHS else ["."]
    listed = _ask(root, "rev-list", "--all", "--reflog", "--full-history", "--", *wanted)
    if listed is None:
        return None
    commits = listed.split()
    if not texts:
        return bool(commits or run(root, "ls-files", "--", *wanted))
    lots = [["--cached"], *(commits[at : at + _MOST_PATHS] for at in range(0, len(commits), _MOST_PATHS))]
    # The texts go through standard input, because other users can see a command's arguments.
    answers = [
        _ask(root, "grep", "-lF", "-f", "-", *lot, "--", *wanted, given="\n".join(texts)) for lot in lots
    ]
    return any(answers) or (None if None in answers else False)


def notes_on(is_held: bool | None) -> list[str]:
    """What to tell a user of the answer that `history_holds` gave."""
    if is_held is None:
        return [
            "Git could not be asked, so its history may still hold it. `git status` in the memory says why."
        ]
    return ["It was committed to git, whose history and clones still hold it."] if is_held else []


def run(folder: str, *arguments: str) -> str:
    """What git prints; nothing if it fails or is not installed."""
    return _ask(folder, *arguments) or ""


def _ask(folder: str, *arguments: str, given: str = "") -> str | None:
    """None if git fails. Exit code 1 only means that it found nothing."""
    import subprocess

    # Inside a git hook, these would point at another repository.
    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}
    command = ["git", "-C", folder, *arguments]
    try:
        done = subprocess.run(command, input=given.encode(), capture_output=True, env=environment, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").strip() if done.returncode in (0, 1) else None
