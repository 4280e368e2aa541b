"""Making a batch land whole or not at all.

New bytes are staged and flushed, the steps are written to a journal, and only then is the tree
touched. Deleting the journal is the commit. Until then every step can be taken back without any
free space, so a full disk and a killed process are cleaned up the same way.
"""

import json
import os
from contextlib import suppress

from smf.domain.entities import PROTECTED
from smf.domain.errors import StorageError
from smf.store import files, staging
from smf.store.batch import Batch
from smf.store.layout import STAGING, STATE
from smf.store.steps import Step, ancestors

JOURNAL = f"{STATE}/journal"


def is_unfinished(root: str) -> bool:
    """Staging counts too: after a kill just past the commit, it holds what the write was meant to destroy."""
    return os.path.lexists(f"{root}/{JOURNAL}") or os.path.lexists(f"{root}/{STATE}/{STAGING}")


def can_recover(root: str) -> bool:
    """False on a read-only copy, and when the interrupted write was another user's protected one."""
    is_readable = os.access(f"{root}/{JOURNAL}", os.R_OK) or not os.path.lexists(f"{root}/{JOURNAL}")
    return is_readable and os.access(f"{root}/{STATE}", os.W_OK)


def commit(root: str, batch: Batch) -> None:
    """The caller holds the write lock."""
    steps: list[Step] = []
    try:
        steps = staging.stage(root, batch)
        _write_journal(root, steps)
        edits = [step for step in steps if step.source not in batch.moves]
        # What lies inside a folder is flushed while it still has its old path.
        for part in (edits, steps[len(edits) :]):
            for step in part:
                step.apply(root)
            _flush(root, part)
        _finish(root)
    except BaseException:
        _take_back(root, steps)
        raise
    staging.clear(root)


def recover(root: str) -> None:
    """Take back whatever an interrupted write did. The caller holds the write lock."""
    _take_back(root, _read_journal(root))


def _take_back(root: str, steps: list[Step]) -> None:
    for step in reversed(steps):
        step.take_back(root)
    _flush(root, steps)
    _finish(root)
    staging.clear(root)


def _write_journal(root: str, steps: list[Step]) -> None:
    """Steps can name protected things, so the journal of such a write is for its writer alone."""
    private = any(PROTECTED in (step.source.split("/")[0], step.target.split("/")[0]) for step in steps)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with open(os.open(f"{root}/{JOURNAL}", flags, 0o600 if private else 0o666), "w") as file:
        file.write(json.dumps(steps))
    files.flush([f"{root}/{JOURNAL}", f"{root}/{STATE}"])


def _read_journal(root: str) -> list[Step]:
    if not os.path.lexists(f"{root}/{JOURNAL}"):
        return []
    try:
        with open(os.open(f"{root}/{JOURNAL}", os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
            steps = [Step(*entry) for entry in json.load(file)]
    except PermissionError:
        raise StorageError(
            f"A protected write by user {os.lstat(f'{root}/{JOURNAL}').st_uid} was interrupted.",
            "Any smf command run by that user, or by root, cleans it up.",
        ) from None
    except (ValueError, TypeError):
        # It was cut short, so no step had begun.
        return []
    for step in steps:
        for path in filter(None, (step.source, step.target)):
            if any(os.path.islink(f"{root}/{folder}") for folder in ancestors(path)):
                raise StorageError(f"{JOURNAL} names {path}, which lies behind a link.", "Remove that link.")
    return steps


def _flush(root: str, steps: list[Step]) -> None:
    touched = {path for step in steps for path in step.touched(root)}
    files.flush([path for path in touched if os.path.exists(path)])


def _finish(root: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(f"{root}/{JOURNAL}")
        files.flush([f"{root}/{STATE}"])
