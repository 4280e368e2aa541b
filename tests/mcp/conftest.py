"""The SDK's own client, made synchronous."""

import os
import sys
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from smf.mcp.server import build_server
from smf.mcp.tools import Grant


class Agent:
    """Calling it calls a tool, whose reply the client checks against the tool's schema."""

    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def __call__(self, tool, /, **arguments):
        result = self.ask("call_tool", tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def error(self, tool, /, **arguments):
        result = self.ask("call_tool", tool, arguments)
        assert result.is_error, result
        return result.content[0].text

    def ask(self, method, *arguments):
        return self._portal.call(getattr(self.client, method), *arguments)


@pytest.fixture
def connect():
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def to(server, **options):
            if isinstance(server, Grant):
                server = build_server(lambda request, grant=server: grant)
            client = Client(server, read_timeout_seconds=60, **options)
            return Agent(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

        yield to


@pytest.fixture
def agent(connect, memory, tmp_path):
    """In this process. It may import from `tmp_path / "inbox"`."""
    (tmp_path / "inbox").mkdir()
    return connect(Grant(memory, folders=(tmp_path / "inbox",)))


@pytest.fixture
def served(connect, root):
    """Start `smf mcp` with these arguments."""

    def start(*arguments, env=None, **options):
        words = ["-m", "smf", "mcp", *map(str, arguments)]
        variables = {**os.environ, "SMF_ROOT": str(root), **(env or {})}
        return connect(StdioServerParameters(command=sys.executable, args=words, env=variables), **options)

    return start
