"""What both servers refuse: other sites' pages, strangers, and requests that are too large."""

import base64
import ipaddress
import secrets
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from medshot.core.errors import MedshotError
from medshot.formats.values import to_json

MOST_BYTES = 25_000_000
_TOO_LARGE = f"a request may have {MOST_BYTES:,} bytes; send fewer texts at a time"
# FastAPI would hand requests to any OpenTelemetry exporter that the environment names.
QUIET: dict[str, Any] = {
    "telemetry": dict.fromkeys(
        ["tracing", "metrics", "logs", "operation_spans", "auto_configure"], False
    )
}
_POLICY = "default-src 'self'; frame-ancestors 'none'; img-src 'self' data:"
_HEADERS = {
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


def json_response(value: Any) -> Response:
    return Response(to_json(value), media_type="application/json")


def guard(
    app: FastAPI, *, host: str, token: str | None, is_public: Callable[[str], bool], policy: str
) -> FastAPI:
    """`policy` adds to a content security policy that lets the pages reach no other host."""

    @app.exception_handler(MedshotError)
    async def _bad_input(_: Request, error: MedshotError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def _bad_shape(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]  # Without the input that FastAPI would send back.
        return JSONResponse({"detail": f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"}, 422)

    headers = _HEADERS | {"content-security-policy": f"{_POLICY}; {policy}"}
    app.add_middleware(_Guard, is_loopback(host), token, is_public, headers)
    return app


class _Guard:
    def __init__(
        self,
        app: ASGIApp,
        local: bool,
        token: str | None,
        is_public: Callable[[str], bool],
        headers: dict[str, str],
    ) -> None:
        self._app, self._local, self._token = app, local, token
        self._is_public, self._headers = is_public, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        try:
            if not (refusal := self._refusal(Request(scope))):
                await self._app(scope, counted, with_headers)
                return
        except Exception as error:  # The server would log its message, which may quote a note.
            traceback.print_tb(error.__traceback__)
            refusal = 500, f"unexpected {type(error).__name__}"
        await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, with_headers)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # On another interface any name may be the right one, and the token stands guard.
        if self._local and not is_loopback(_name_in(host)):
            return 403, "the Host must be localhost or a loopback address"
        if origin not in (None, f"http://{host}", f"https://{host}"):
            return 403, "requests from other sites' pages are refused"
        if self._token and not self._is_public(request.scope["path"]):
            given = _token_of(request).encode("utf-8", "replace")
            if not secrets.compare_digest(given, self._token.encode()):
                return 401, "this needs the token in the address that the command printed"
        if int(request.headers.get("content-length") or 0) > MOST_BYTES:
            return 413, _TOO_LARGE
        return None


def _name_in(host: str) -> str | None:
    with suppress(ValueError):
        return None if "@" in host else urlsplit(f"//{host}").hostname
    return None


def _token_of(request: Request) -> str:
    """Label Studio can send it only as a password."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).decode().partition(":")[2]
    return value or request.query_params.get("token", "")
