"""Who may use the workbench: whoever has the token that was made at its launch.

A browser trades the token for a cookie and a key, and needs both. The cookie alone would not do,
as browsers send it to every port of this machine, and so to any other server there. The key is
kept in the page's own storage, which is per port, and is useless alone, so it can go in links.
"""

import hmac
import secrets

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from toeboard_serving import responses
from toeboard_serving.guard import is_loopback
from toeboard_serving.messages import Refusal


class Access:
    def __init__(self, port: int) -> None:
        self.token, self._session, self._key = (secrets.token_hex(24) for _ in range(3))
        self._cookie = f"toeboard-workbench-{port}"

    def has_token(self, request: Request) -> bool:
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        return _same(request.query_params.get("token", bearer).strip(), self.token)

    def has_cookie(self, request: Request) -> bool:
        return _same(request.cookies.get(self._cookie, ""), self._session)

    def admits(self, request: Request) -> bool:
        key = request.headers.get("x-key") or request.query_params.get("key", "")
        return self.has_token(request) or (self.has_cookie(request) and _same(key, self._key))

    def welcome(self) -> Response:
        """Takes the token out of the address bar. A fragment is never sent to a server."""
        response = responses.Response(status_code=303, headers={"location": f"/#key={self._key}"})
        response.set_cookie(self._cookie, self._session, httponly=True, samesite="lax")
        return response


class AccessMiddleware:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope)
            if not is_loopback(request.headers.get("host", "").partition(":")[0]):
                raise Refusal(403, "The workbench answers only as 127.0.0.1 or localhost.")
            if scope["path"].startswith("/api/") and not self._access.admits(request):
                raise Refusal(401, "Open the address that the workbench printed when it started.")
        await self._app(scope, receive, send)


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode())
