"""Making sure that a hook ends soon and with exit code 0, since any other end gets in the agent's way."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from smf.domain.errors import SmfError

WAITING_SECONDS = 0.8
_WORKING_SECONDS = 8.0
_GLANCE_SECONDS = 0.4
# Work gets more of a core than this, even on a crowded machine.
_BUSY = 0.01
_SKIPPED = "The memory is busy, so this hook was skipped."


def run_guarded(hook: Callable[[], None]) -> NoReturn:
    """Run a hook and exit with code 0, whether it succeeds, fails or takes too long.

    Ending abruptly is safe: every write to a memory or its index lands whole or not at all.
    """
    threading.Timer(_WORKING_SECONDS, _end, [_SKIPPED]).start()
    try:
        hook()
    except SmfError as error:
        _end(str(error))
    except BaseException as error:  # noqa: BLE001
        _end(f"{type(error).__name__}: {error}")
    _end(None)


def end_when_idle() -> None:
    """From now on, give up on a wait that has no limit of its own, such as for a locked database."""

    def watch() -> None:
        time.sleep(WAITING_SECONDS - _GLANCE_SECONDS)
        used = -1.0
        while time.process_time() - used > _BUSY * _GLANCE_SECONDS:
            used = time.process_time()
            time.sleep(_GLANCE_SECONDS)
        _end(_SKIPPED)

    threading.Thread(target=watch).start()


def _end(complaint: str | None) -> NoReturn:
    with suppress(OSError, ValueError):
        if complaint:
            print(f"smf: {complaint}", file=sys.stderr, flush=True)
    os._exit(0)
