"""Writing the whole memory, as it is at one instant, into a tar archive."""

import gzip
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from typing import IO

from smf.domain.errors import BadInput
from smf.domain.outcomes import BackedUp
from smf.store import files
from smf.store.layout import STAGING, STATE
from smf.store.tree import Store

_OTHER_FORMATS = (".zip", ".7z", ".xz", ".bz2", ".zst")
_KEPT_STATE = "audit"


def write_archive(store: Store, file: str | os.PathLike[str]) -> BackedUp:
    """Write a backup that only its owner may read, because it holds what is protected."""
    target = os.path.realpath(os.path.expanduser(file))
    _check_target(store.root, target)
    folder = os.path.dirname(target)
    with (
        files.storage_errors(f"write {target}"),
        tempfile.TemporaryDirectory(dir=folder, prefix=".smf-") as scratch,
    ):
        staged = f"{scratch}/archive"
        with open(staged, "wb") as plain, store.reading():
            count, skipped = _pack(store.root, plain)
        # Compressing is the slow part, so writers are let in again first.
        staged = staged if target.endswith(".tar") else _compress(staged)
        os.chmod(staged, 0o600)
        files.flush([staged])
        os.replace(staged, target)
        files.flush([folder])
        return BackedUp(target, count, os.path.getsize(target), tuple(skipped))


def _check_target(root: str, target: str) -> None:
    if f"{target}/".startswith(f"{root}/"):
        raise BadInput(
            f"{target} is inside the memory, where git could pick up what is protected.",
            "Name a file somewhere else.",
        )
    if target.lower().endswith(_OTHER_FORMATS):
        raise BadInput(
            "A backup is a tar archive, which keeps links and modes.", "End its name in .tar.gz or .tar."
        )
    if not os.path.isdir(os.path.dirname(target)):
        raise BadInput(f"There is no folder {os.path.dirname(target)}.", "Create it first.")
    if os.path.exists(target) and not (
        os.path.isfile(target) and (not os.path.getsize(target) or tarfile.is_tarfile(target))
    ):
        raise BadInput(f"{target} exists and is not an archive.", "Name a new file, or an earlier backup.")


def _pack(root: str, output: IO[bytes]) -> tuple[int, list[str]]:
    count, skipped = 0, []
    with tarfile.open(fileobj=output, mode="w") as archive:
        archive.add(root, ".", recursive=False)
        for path in _paths(root, ""):
            full = f"{root}/{path}"
            is_folder = files.is_real_folder(full)
            if os.path.islink(full) or os.access(full, os.R_OK | (os.X_OK if is_folder else 0)):
                archive.add(full, path, recursive=False)
                count += not is_folder
            else:
                skipped.append(path)
    return count, skipped


def _paths(root: str, folder: str) -> Iterator[str]:
    """Everything but git's own folder and what is rebuilt from the files."""
    for entry in sorted(files.entries(f"{root}/{folder}"), key=lambda entry: entry.name):
        if entry.name in (".git", STAGING) or (folder == f"{STATE}/" and entry.name != _KEPT_STATE):
            continue
        yield folder + entry.name
        if entry.is_dir(follow_symlinks=False):
            yield from _paths(root, f"{folder}{entry.name}/")


def _compress(path: str) -> str:
    with open(path, "rb") as plain, gzip.open(f"{path}.gz", "wb", compresslevel=6) as packed:
        shutil.copyfileobj(plain, packed)
    return f"{path}.gz"
