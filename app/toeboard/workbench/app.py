"""The Starlette application."""

import asyncio
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from toeboard.workbench.access import Access, AccessMiddleware
from toeboard.workbench.routes import codebook, data, results, versions
from toeboard.workbench.workspace import Workspace
from toeboard_core.theme import THEME
from toeboard_serving import responses
from toeboard_serving.guard import AccessControlMiddleware

_PAGE = Path(__file__).with_name("page")
# Not `mimetypes`: on Windows it reads the registry, which often calls scripts plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_ASSETS = [THEME, *_PAGE.glob("*.css"), *_PAGE.glob("*.js")]
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "frame-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def create_app(workspace: Workspace, access: Access, loaded: Future[None]) -> Starlette:
    """`loaded` is done when the libraries are."""

    async def index(request: Request) -> Response:
        if access.has_token(request):
            return access.welcome()
        if access.has_cookie(request):
            return await _page_file(_PAGE / "index.html", request)
        return await _page_file(_PAGE / "locked.html", request, 401)

    async def readyz(_: Request) -> Response:
        await asyncio.shield(asyncio.wrap_future(loaded))
        return responses.Response("\n", media_type="text/plain")

    app = Starlette(
        routes=[
            Route("/", index),
            Route("/readyz", readyz),
            *(Route(f"/{file.name}", partial(_page_file, file)) for file in _ASSETS),
            *(route for step in (data, codebook, results, versions) for route in step.ROUTES),
        ],
        middleware=[
            Middleware(responses.ErrorMiddleware),
            Middleware(AccessMiddleware, access),
            # With no token of its own, it refuses other machines and other origins' pages.
            Middleware(AccessControlMiddleware, None, (), ()),
        ],
    )
    app.state.workspace = workspace
    app.router.redirect_slashes = False
    return app


async def _page_file(file: Path, _: Request, status: int = 200) -> Response:
    headers = {"content-security-policy": _POLICY, "referrer-policy": "same-origin"}
    return responses.Response(file.read_bytes(), status, headers, _TYPES[file.suffix])
