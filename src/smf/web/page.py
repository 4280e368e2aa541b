"""Serving the page: one HTML file under the address of each view, and the files that it loads."""

from pathlib import Path

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_STATIC = Path(__file__).with_name("static")
_VIEWS = ("/", "/search", "/decisions", "/commitments", "/browse", "/graph", "/review", "/import", "/health")
_ENTITY, _FILES = "/entity/", "/static/"
# The system's own table may lack these, or be wrong, and a browser runs no module of another type.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def is_public(path: str) -> bool:
    """The page holds nothing of the memory: it asks the API, with a token."""
    return path in _VIEWS or path.startswith((_ENTITY, _FILES))


def add_page(app: FastAPI) -> None:
    for path in (*_VIEWS, _ENTITY + "{ref:path}"):
        app.add_route(path, _index, ["GET"], include_in_schema=False)
    app.mount(_FILES.rstrip("/"), GZipMiddleware(_Files(directory=_STATIC)))


async def _index(request: Request) -> Response:
    return FileResponse(_STATIC / "index.html")


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        if kind := _TYPES.get(Path(path).suffix):
            response.headers["Content-Type"] = f"{kind}; charset=utf-8"
        return response
