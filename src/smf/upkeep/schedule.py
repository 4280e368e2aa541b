"""When the gardener is due. The time of its last run is shared by all of one user's servers, and by cron."""

from collections.abc import Iterator
from contextlib import contextmanager

from smf.domain.passages import digest
from smf.store.files import storage_errors
from smf.store.lock import Lock
from smf.store.private import Notebook
from smf.upkeep.settings import tuning_of
from smf.upkeep.strength import day_number
from smf.workspace.workspace import Workspace


def claim_if_due(workspace: Workspace) -> bool:
    """The first call only starts the clock, so a server changes nothing as it starts.

    A run that fails is tried again after a whole interval, not every minute.
    """
    with workspace.alone():
        hours = tuning_of(workspace.store.settings).garden_hours
    if not hours or workspace.index.is_stand_in:
        return False
    with storage_errors("keep the gardener's schedule"), Lock(f"{workspace.index.home}/schedule.lock").hold():
        last = _notebook(workspace).read(_name(workspace)).get("day")
        # A clock that was set back counts as time gone by, or the gardener would wait for it to catch up.
        is_due = isinstance(last, float) and abs(day_number(workspace.clock()) - last) * 24 >= hours
        if is_due or not isinstance(last, float):
            note_run(workspace)
        return is_due


def note_run(workspace: Workspace) -> None:
    with storage_errors("keep the gardener's schedule"):
        _notebook(workspace).write(_name(workspace), {"day": day_number(workspace.clock())})


@contextmanager
def garden_lock(workspace: Workspace) -> Iterator[None]:
    with storage_errors("garden"), Lock(f"{workspace.index.home}/garden.lock").hold():
        yield


def _notebook(workspace: Workspace) -> Notebook:
    return Notebook(f"{workspace.index.home}/garden")


def _name(workspace: Workspace) -> str:
    """A run under a name or in a fixed scope tends only a part, so it has a schedule of its own."""
    return digest("garden", workspace.identity or "", workspace.fixed_scope or "")
