"""Putting the page, the API and MCP together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.responses import Response

from smf.memory import Memory
from smf.web.agents import Agents
from smf.web.api import ROUTERS
from smf.web.callers import Callers
from smf.web.errors import Failure, handle_errors
from smf.web.guard import HEALTH, OPENAPI, Guard
from smf.web.jobs import Jobs
from smf.web.options import Options
from smf.web.page import add_page
from smf.web.replies import reply
from smf.web.uploads import remove_abandoned_uploads

_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request was refused, or names nothing that you may see."},
    "5XX": {"model": Failure, "description": "The server's disk, a lock or a model failed."},
}


@dataclass(frozen=True, slots=True)
class Health:
    ok: bool


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds what the routes do not know: the guard's token, and the one field that `to_json` renames."""
        document = super().openapi()
        document["security"] = [{"token": []}] if self.state.options.needs_tokens else []
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for schema in document["components"]["schemas"].values():
            if "import_id" in schema.get("properties", {}):
                schema["properties"]["import"] = schema["properties"].pop("import_id")
                schema["required"] = [
                    "import" if name == "import_id" else name for name in schema["required"]
                ]
        return document


def build_app(owner: Memory, options: Options) -> FastAPI:
    """`owner` is opened without an identity. It checks tokens and does the upkeep, and answers no request."""
    callers = Callers(owner, options)
    agents = Agents(callers)

    @asynccontextmanager
    async def running(app: FastAPI) -> AsyncIterator[None]:
        remove_abandoned_uploads()
        with closing(callers), owner.kept_fresh(chores=not options.read_only):
            async with agents.running():
                yield

    app = _App(
        title="smf",
        summary="Long-term memory for teams and their AI agents",
        version=version("smf-memory"),
        openapi_url=OPENAPI,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=running,
    )
    app.state.callers, app.state.jobs, app.state.options = callers, Jobs(), options

    # Uptime monitors ask with HEAD.
    @app.head(HEALTH, include_in_schema=False)
    @app.get(
        HEALTH, response_model=Health, responses={503: {"model": Health}}, openapi_extra={"security": []}
    )
    async def healthz() -> Response:
        """Whether the server is up and its memory's folder is there."""
        is_there = Memory.exists(owner.root)
        return reply(Health(is_there), 200 if is_there else 503)

    for router in ROUTERS:
        app.include_router(router, prefix="/api", responses=_FAILURES)
    agents.add_to(app)
    add_page(app)
    handle_errors(app)
    app.add_middleware(Guard, callers, options)
    return app
