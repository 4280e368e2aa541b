"""The folders under `protected/`, whose mode and group guard all that lies below them."""

import grp
import os
import stat
from collections.abc import Iterator

from smf.domain.entities import PROTECTED, Problem
from smf.domain.errors import BadInput, StorageError
from smf.store import files
from smf.store.layout import SETTINGS, STATE
from smf.store.settings import Settings, load_settings

_OWNER_ONLY = 0o700
_WITH_GROUP = 0o2770


def folders(root: str) -> list[str]:
    """Each audience's folder, relative to the root, whether or not this user may enter it."""
    found = files.entries(f"{root}/{PROTECTED}") if files.is_real_folder(f"{root}/{PROTECTED}") else []
    return sorted(f"{PROTECTED}/{entry.name}" for entry in found if entry.is_dir(follow_symlinks=False))


def create(root: str, folder: str) -> None:
    """Create an audience's folder, so that it is closed to others from its first instant."""
    if folder == STATE:
        files.make_folder(f"{root}/{STATE}")
        return
    group = unix_group(load_settings(root), os.path.basename(folder))
    files.make_folder(f"{root}/{PROTECTED}")
    if not os.path.lexists(f"{root}/{PROTECTED}/.gitignore"):
        # This works even where the memory's own .gitignore has been edited or lost.
        files.replace_file(f"{root}/{PROTECTED}/.gitignore", b"*\n")
    os.mkdir(f"{root}/{folder}", _OWNER_ONLY)
    try:
        guard(f"{root}/{folder}", group)
    except StorageError:
        os.rmdir(f"{root}/{folder}")
        raise
    files.flush([root, f"{root}/{PROTECTED}"])


def unix_group(settings: Settings, audience: str) -> int | None:
    """The group that `[audiences]` gives an audience; without one, its folder is its owner's alone."""
    table = settings.tables.get("audiences", {})
    if not isinstance(table, dict):
        raise BadInput(
            f"{SETTINGS}: `audiences` must be a table.", 'Write LEVEL = "GROUP" under [audiences].'
        )
    return None if audience not in table else group_id(table[audience])


def group_id(name: object) -> int:
    if str(name).isdecimal():
        return int(str(name))
    try:
        return grp.getgrnam(str(name)).gr_gid
    except (KeyError, ValueError):
        raise BadInput(
            f"This machine has no Unix group {name!r}.", f"Create it, or correct [audiences] in {SETTINGS}."
        ) from None


def guard(folder: str, group: int | None) -> None:
    """Close a folder to all but its owner and the group, and let that group use everything inside it."""
    try:
        if group is not None:
            for path in _below(folder):
                _give(path, group)
        if stat.S_IMODE(os.lstat(folder).st_mode) != (mode := _OWNER_ONLY if group is None else _WITH_GROUP):
            os.chmod(folder, mode)
    except PermissionError as error:
        raise StorageError(
            f"Could not set the mode and group of {error.filename}.",
            "Only its owner, who must be in that group, or root can.",
        ) from None


def adopt(home: str, path: str) -> None:
    """Let the group of a shared folder use what has been moved into it."""
    if files.is_shared(home) and os.path.lexists(path):
        for inner in _below(path):
            if os.geteuid() in (0, os.lstat(inner).st_uid):
                _give(inner, os.lstat(home).st_gid)


def problems(root: str, settings: Settings) -> Iterator[Problem]:
    """Report the folders that anyone may enter, or that lack their configured group.

    A group that someone set by hand, on a folder for which none is configured, is left alone.
    """
    for folder in folders(root):
        status, group = os.lstat(f"{root}/{folder}"), unix_group(settings, os.path.basename(folder))
        if status.st_mode & stat.S_IRWXO:
            yield Problem(folder, "is open to every user", "`smf check --repair` closes it.", True)
        elif group is not None and (status.st_gid, stat.S_IMODE(status.st_mode)) != (group, _WITH_GROUP):
            yield Problem(
                folder, f"lacks the group that {SETTINGS} gives it", "Run `smf check --repair`.", True
            )


def repair(root: str, settings: Settings) -> None:
    for problem in list(problems(root, settings)):
        guard(f"{root}/{problem.path}", unix_group(settings, os.path.basename(problem.path)))


def _below(path: str) -> Iterator[str]:
    """The path and all under it, except links and the folders that have a mode of their own."""
    if os.path.islink(path):
        return
    yield path
    for entry in files.entries(path):
        if not _has_own_mode(entry):
            yield from _below(entry.path)


def _has_own_mode(entry: os.DirEntry[str]) -> bool:
    """True for `.git`, an audience's folder, and a Unix user's private folder under `.smf`."""
    parent = os.path.dirname(entry.path)
    is_own = os.path.basename(parent) == STATE and entry.name.isdecimal()
    is_nested = (is_own or os.path.basename(parent) == PROTECTED) and entry.is_dir(follow_symlinks=False)
    return entry.name == ".git" or (is_nested and os.path.exists(f"{parent}/../{SETTINGS}"))


def _give(path: str, group: int) -> None:
    if os.lstat(path).st_gid != group:
        os.chown(path, -1, group)
    files.open_to_group(path)
