"""From a plain function that does the work to a route."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from toeboard.workbench import limits
from toeboard.workbench.projects import Project, Upload
from toeboard.workbench.uploads import receive_file
from toeboard.workbench.workspace import Workspace
from toeboard_core.errors import ToeboardError
from toeboard_core.reading.workbook import SeveralSheets
from toeboard_serving.messages import Refusal
from toeboard_serving.responses import JSONResponse

T = TypeVar("T")


@dataclass(frozen=True)
class Asking:
    request: Request
    content: bytes = b""

    @property
    def workspace(self) -> Workspace:
        workspace: Workspace = self.request.app.state.workspace
        return workspace

    @property
    def project(self) -> Project:
        return self.workspace.projects.open(self.path("project"))

    def path(self, name: str) -> str:
        return str(self.request.path_params[name])

    def query(self, name: str) -> str | None:
        return self.request.query_params.get(name) or None

    def body(self, shape: type[T]) -> T:
        try:
            return TypeAdapter(shape).validate_json(self.content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"][-1:])) or "the request"
            raise Refusal(422, f"{place.capitalize()}: {first['msg']}.") from None


def route(method: str, path: str, answer: Callable[[Asking], object]) -> Route:
    """`answer` runs in a thread, and returns a response or what to send as JSON."""

    async def work(request: Request) -> object:
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            if len(content) > limits.MAX_JSON_BYTES:
                raise Refusal(413, f"That is over the limit of {limits.MAX_JSON_BYTES:,} bytes.")
        return await run_in_threadpool(answer, Asking(request, bytes(content)))

    return _route(method, path, work)


def upload_route(path: str, answer: Callable[[Asking, Project, Upload], object]) -> Route:
    """The body is a file. `answer` finds it in a staged project, which is then cleared away."""

    async def work(request: Request) -> object:
        asking = Asking(request)
        with asking.workspace.projects.staging() as staged:
            upload = await receive_file(request, staged)
            try:
                return await run_in_threadpool(answer, asking, staged, upload)
            except SeveralSheets as error:  # The page asks which, and sends the file again.
                return JSONResponse({"error": str(error), "sheets": error.sheets}, 422)

    return _route("POST", path, work)


def _route(method: str, path: str, work: Callable[[Request], Awaitable[object]]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            reply = await work(request)
        except ToeboardError as error:
            raise Refusal(422, str(error)) from None
        except OSError as error:
            raise Refusal(500, f"The home folder could not be used: {error.strerror}.") from None
        return reply if isinstance(reply, Response) else JSONResponse(reply or {})

    return Route(f"/api{path}", endpoint, methods=[method])
