"""Serving one client over standard input and output, for as long as that client lives."""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import IO, Any, NoReturn

import anyio
from mcp.server.stdio import stdio_server

from smf.mcp.grant import Grant
from smf.mcp.project import ProjectFinder, is_outside_any_project
from smf.mcp.server import build_server
from smf.store.files import storage_errors

_INDEXING_SECONDS = 2.0
_GLANCE_SECONDS = 0.5
_LAST_SECONDS = 3.0


def serve(open_grant: Callable[[], Grant], wire: int, parent: int, *, seeks_project: bool) -> NoReturn:
    """`wire` is the descriptor that leads to the client, and `parent` the process that started this one.

    `open_grant` opens the memory that is found from the working folder.
    """
    ended = threading.Event()
    threading.Thread(target=_end_with, args=(parent, ended), daemon=True).start()
    with closing(_Served(open_grant)) as served:
        try:
            anyio.run(_converse, served, wire, seeks_project)
        except* BrokenPipeError:
            pass
        finally:
            ended.set()
    os._exit(0)


class _Served:
    """The open memory, with the threads that keep it fresh."""

    def __init__(self, open_grant: Callable[[], Grant]) -> None:
        self._open_grant = open_grant
        self._held = ExitStack()
        self._hold(open_grant())

    def enter(self, project: str) -> None:
        """Go on as if the server had been started in this folder."""
        with storage_errors(f"enter {project}"):
            os.chdir(project)
        grant = self._open_grant()
        self.close()
        self._hold(grant)

    def close(self) -> None:
        self._held.close()

    def _hold(self, grant: Grant) -> None:
        self.grant = grant
        self._held.enter_context(grant.memory).limit_waiting(indexing=_INDEXING_SECONDS)
        self._held.enter_context(grant.memory.kept_fresh(chores=not grant.read_only))


async def _converse(served: _Served, wire: int, seeks_project: bool) -> None:
    server = build_server(lambda request: served.grant)
    if seeks_project and is_outside_any_project():
        server.middleware.append(ProjectFinder(served.enter))
    with open(wire, "w", encoding="utf-8", newline="\n", closefd=False) as writer:
        output = _Output(writer)
        async with stdio_server(_Input(output), output) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


class _Output(anyio.AsyncFile[str]):
    def __init__(self, writer: IO[str]) -> None:
        super().__init__(writer)
        self.awaited: set[str] = set()

    async def write(self, line: Any) -> int:
        self.awaited.discard(_id_of(line, is_request=False))
        return await super().write(line)


class _Input(anyio.AsyncFile[str]):
    """The SDK cancels every request when input ends, which a script that pipes them in would not expect."""

    def __init__(self, output: _Output) -> None:
        super().__init__(open(0, encoding="utf-8-sig", errors="replace", closefd=False))  # noqa: SIM115
        self._awaited = output.awaited

    async def readline(self) -> str:
        line = await super().readline()
        self._awaited.update(filter(None, [_id_of(line, is_request=True)]))
        with anyio.move_on_after(_LAST_SECONDS):
            while self._awaited and not line:
                await anyio.sleep(0.01)
        return line


def _id_of(line: str, *, is_request: bool) -> str:
    """Both sides send requests, and each numbers its own."""
    try:
        message = json.loads(line)
        return str(message["id"]) if ("method" in message) is is_request else ""
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def _end_with(parent: int, ended: threading.Event) -> None:
    """A dead client's pipe may stay open in another of its children. A write cut short is rolled back."""
    while os.getppid() == parent:
        if ended.wait(_GLANCE_SECONDS):
            time.sleep(_LAST_SECONDS)
            break
    os._exit(0)
