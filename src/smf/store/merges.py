"""Finding, in git's history, the files that a merge or a rebase put together from two sides."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from tempfile import TemporaryDirectory
from typing import NamedTuple

from smf.store import files
from smf.store.repository import Repository

_LATEST_COMMITS = 200
_REBASE = re.compile(r"(?:pull|rebase)\b.*? \((start|finish)\): (?:checkout|returning)")


class Merge(NamedTuple):
    """One file, as each of the commits has it."""

    commit: str
    path: str
    result: str
    ours: str
    base: str
    theirs: str


def merges_of(repository: Repository, wanted: Callable[[str], bool]) -> Iterator[Merge]:
    """Of the wanted paths, newest first."""
    for commit, ours, theirs, paths in (*_rebases(repository), *_merges(repository)):
        if paths := list(filter(wanted, paths)):
            commits = (commit, ours, repository.line("merge-base", ours, theirs) or "none", theirs)
            held = repository.contents(f"{each}:./{path}" for each in commits for path in paths)
            for path in paths:
                versions = (held.get(f"{each}:./{path}", b"") for each in commits)
                yield Merge(commit, path, *(data.decode(errors="surrogateescape") for data in versions))


def merged(repository: Repository, ours: str, base: str, theirs: str, *options: str) -> str | None:
    """What git makes of three texts; None if they conflict."""
    with TemporaryDirectory(prefix="smf-merge-") as folder:
        paths = [f"{folder}/{name}" for name in ("ours", "base", "theirs")]
        for path, text in zip(paths, (ours, base, theirs), strict=True):
            files.write_bytes(path, text.encode(errors="surrogateescape"))
        result = repository.ask("-c", "merge.conflictStyle=merge", "merge-file", "-p", *options, *paths)
    return None if result is None else result.decode(errors="surrogateescape")


def _merges(repository: Repository) -> Iterator[tuple[str, str, str, list[str]]]:
    """With `-c`, git lists only the files that differ from both parents, and from the repository's top."""
    options = ("--merges", "--max-parents=2", f"-{_LATEST_COMMITS}", "-c", "--name-only", "-z")
    entries = repository.line("log", *options, "--no-show-signature", "--format=%x01%H %P").split("\1")[1:]
    prefix = repository.line("rev-parse", "--show-prefix") if entries else ""
    for commits, *listed in (entry.split("\0") for entry in entries):
        commit, ours, theirs = commits.split()
        paths = filter(None, (path.lstrip("\n") for path in listed))
        yield commit, ours, theirs, [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]


def _rebases(repository: Repository) -> Iterator[tuple[str, str, str, list[str]]]:
    """A rebase leaves no merge commit, but this clone's reflog has where it began and ended."""
    log = repository.line(
        "log", "-g", f"-{_LATEST_COMMITS}", "--no-show-signature", "--format=%H %gs", "HEAD"
    )
    entries = [line.partition(" ")[::2] for line in log.split("\n")]
    finish = None
    for (commit, action), (before, _) in pairwise(entries):
        step = _REBASE.match(action)
        if step and step[1] == "finish":
            finish = commit
        elif step and finish:
            options = ("--name-only", "--relative", "--no-renames", "-z")
            ours, theirs = (
                set(repository.words("diff", *options, side, finish)) for side in (commit, before)
            )
            yield finish, commit, before, sorted(ours & theirs)
            finish = None
