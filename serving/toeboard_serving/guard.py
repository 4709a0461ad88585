"""Who may use the service."""

import hmac
import ipaddress
import os
from collections.abc import Collection
from functools import lru_cache

from starlette.types import ASGIApp, Receive, Scope, Send

from toeboard_core.errors import ToeboardError
from toeboard_serving.limits import MIN_TOKEN_LENGTH
from toeboard_serving.messages import Refusal

TOKEN_VARIABLE = "TOEBOARD_TOKEN"


def token_from_environment() -> str | None:
    return os.environ.get(TOKEN_VARIABLE, "").strip() or None


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    """Never asks DNS, whose answer a hostile page's owner controls."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def check_token(token: str | None) -> None:
    if token is not None and not (len(token) >= MIN_TOKEN_LENGTH and token.isascii()):
        raise ToeboardError(
            f"{TOKEN_VARIABLE} must be at least {MIN_TOKEN_LENGTH} ASCII characters. Make one "
            'with: python -c "import secrets; print(secrets.token_urlsafe())"'
        )


class AccessControlMiddleware:
    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        health_paths: Collection[str],
        page_paths: Collection[str],
    ) -> None:
        self._app = app
        self._token = token and token.encode()
        self._health_paths = health_paths
        self._page_paths = page_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        if scope["type"] == "http":
            self._authorize(scope)
        return await self._app(scope, receive, send)

    def _authorize(self, scope: Scope) -> None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        path = scope["path"]
        follows_a_link = path == "/" and headers.get(b"sec-fetch-mode") == b"navigate"
        if _is_from_another_origin(headers) and not follows_a_link:
            raise Refusal(403, "Pages from another origin may not use this service.")
        if path in self._health_paths:
            return
        if not self._token:
            _require_this_machine(scope, headers)
        # The page's files hold nothing about any model, and the page asks for the token.
        elif path not in self._page_paths:
            scheme, _, offered = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(offered.strip(), self._token):
                raise Refusal(
                    401,
                    'Send the service\'s token in the header "Authorization: Bearer TOKEN".',
                    headers={"www-authenticate": "Bearer"},
                )


def _is_from_another_origin(headers: dict[bytes, bytes]) -> bool:
    site = headers.get(b"sec-fetch-site")
    if site is not None and site != b"none":
        return site != b"same-origin"
    origin = headers.get(b"origin")
    return origin is not None and origin.partition(b"://")[2] != headers.get(b"host")


def _require_this_machine(scope: Scope, headers: dict[bytes, bytes]) -> None:
    """Judged per connection, as `bentoml serve --host` can bind anywhere without telling us.

    The Host header counts too: a page whose name is re-pointed at 127.0.0.1 (DNS rebinding) is
    same-origin to the browser, and only the name gives it away.
    """
    host = headers.get(b"host", b"").decode("latin-1")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    server, client = scope.get("server") or ("",), scope.get("client") or ("",)
    if not (is_loopback(server[0]) and is_loopback(client[0]) and is_loopback(name)):
        raise Refusal(
            403,
            "Without a token the service answers only this machine, addressed as localhost or "
            f"127.0.0.1. To serve others, start it with {TOKEN_VARIABLE} set.",
        )
