"""Imports that run in the background, so that a page can show how far they are."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from smf.domain.errors import NotFound, SmfError
from smf.ingest.report import Ingested
from smf.web.callers import Caller
from smf.web.errors import UNEXPECTED, Failure, Rejected, explained, status_of

Work = Callable[[Callable[[int, int], None]], Ingested]

_MOST_RUNNING, _MOST_KEPT = 4, 50
"""For each identity."""


@dataclass(frozen=True, slots=True)
class Job:
    job: str
    running: bool = True
    status: int = 202
    """What the upload is answered with, if it waits for this moment."""
    done: int = 0
    total: int = 0
    """In bytes while the file is read, then in passages while a model reads them."""
    result: Ingested | None = None
    failure: Failure | None = None


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str | None, dict[str, Job]] = {}

    def check_room(self, caller: Caller) -> None:
        if sum(job.running for job in list(self._own(caller).values())) >= _MOST_RUNNING:
            raise Rejected(
                429, f"{_MOST_RUNNING} of your imports are running.", "Wait for one.", {"Retry-After": "5"}
            )

    def start(self, caller: Caller, work: Work) -> str:
        own, job = self._own(caller), Job(os.urandom(8).hex())
        for ended in [each for each in list(own.values()) if not each.running][:-_MOST_KEPT]:
            del own[ended.job]
        own[job.job] = job
        threading.Thread(
            target=self._run, args=(caller, job.job, work), name="smf-import", daemon=True
        ).start()
        return job.job

    def get(self, caller: Caller, name: str) -> Job:
        if job := self._own(caller).get(name):
            return job
        raise NotFound("You have no such import running.", "The server may have been restarted since.")

    def _own(self, caller: Caller) -> dict[str, Job]:
        return self._jobs.setdefault(caller.identity, {})

    def _run(self, caller: Caller, name: str, work: Work) -> None:
        own = self._own(caller)

        def on_progress(done: int, total: int) -> None:
            own[name] = Job(name, done=done, total=total)

        failure: Failure | None = UNEXPECTED
        result, status = None, 500
        try:
            result, failure, status = work(on_progress), None, 200
        except SmfError as error:
            failure, status = explained(error, to_owner=caller.is_owner), status_of(error)
        finally:
            own[name] = replace(own[name], running=False, status=status, result=result, failure=failure)
