"""Finding the open project when a client, such as VS Code, starts its servers in the home folder."""

import logging
import os
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult
from pydantic import ValidationError

from smf.domain.errors import SmfError
from smf.mcp.server import Request
from smf.mcp.wording import explained

_USING_THE_MEMORY = ("tools/call", "resources/read", "prompts/get")
_PATIENCE_SECONDS = 10
_KEY = "roots"
_FIRST_WITHOUT_HANDSHAKE = "2026-07-28"

_log = logging.getLogger("smf")


def is_outside_any_project() -> bool:
    return any(
        os.path.exists(place) and os.path.samefile(".", place) for place in ("/", os.path.expanduser("~"))
    )


class ProjectFinder:
    """Middleware that asks the client for its open folders (MCP's roots) before the memory is first used."""

    def __init__(self, enter: Callable[[str], None]) -> None:
        self._enter = enter
        self._is_settled = False
        self._asking = anyio.Lock()

    async def __call__(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        offered = ctx.session.client_capabilities
        if ctx.method in _USING_THE_MEMORY and offered and offered.roots is not None:
            async with self._asking:
                if not self._is_settled:
                    # The newer protocol has the client repeat its request with the answer attached.
                    if ctx.protocol_version >= _FIRST_WITHOUT_HANDSHAKE and not _answers(ctx):
                        return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()})
                    await self._settle(ctx)
        return await call_next(ctx)

    async def _settle(self, ctx: Request) -> None:
        """If the project's memory cannot be opened, every request fails rather than use another."""
        addresses = (urlsplit(str(root.uri)) for root in await _roots(ctx))
        folders = (unquote(address.path) for address in addresses if address.netloc in ("", "localhost"))
        if folder := next(filter(os.path.isdir, folders), None):
            try:
                self._enter(folder)
            except SmfError as error:
                raise MCPError(types.INTERNAL_ERROR, explained(error)) from None
        self._is_settled = True


def _answers(ctx: Request) -> Any:
    return (ctx.params or {}).get("inputResponses")


async def _roots(ctx: Request) -> list[types.Root]:
    try:
        if answers := _answers(ctx):
            return types.ListRootsResult.model_validate(answers[_KEY]).roots
        asked = types.ListRootsRequest()
        return (await ctx.session.send_request(asked, types.ListRootsResult, _PATIENCE_SECONDS)).roots
    except (MCPError, ValidationError, LookupError) as error:
        _log.warning("The client did not say which project is open: %s", error)
        return []
