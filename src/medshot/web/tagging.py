"""The tagging server."""

import asyncio
from importlib.metadata import version

from fastapi import Depends, FastAPI, HTTPException
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ConfigDict, Field
from starlette.types import ASGIApp, Receive, Scope, Send

from medshot.core.document import MAX_CHARACTERS, Document
from medshot.core.model import Model
from medshot.formats.records import to_record
from medshot.web import label_studio
from medshot.web.batching import Batcher
from medshot.web.guards import MOST_BYTES, QUIET, guard, json_response

MOST_TEXTS, MOST_WAITING, _MOST_WAITING_BYTES = 10_000, 128, 4 * MOST_BYTES


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: list[str] = Field(examples=[["Started metformin 500 mg twice daily."]])


class Mention(BaseModel):
    start: int = Field(description="In code points.")
    end: int = Field(description="Exclusive.")
    label: str
    text: str
    score: float


class Tagged(BaseModel):
    text: str
    spans: list[Mention]


class Answer(BaseModel):
    documents: list[Tagged]


def tagging_app(model: Model, host: str, token: str | None, jobs: int | None) -> FastAPI:
    app = FastAPIOffline(
        redoc_url=None,
        title="Medshot",
        version=version("medshot"),
        swagger_ui_parameters={"validatorUrl": None},
        **QUIET,
    )
    batcher = Batcher(model, jobs)

    async def tagged(texts: list[str]) -> list[Document]:
        if len(texts) > MOST_TEXTS:
            raise HTTPException(413, f"a request may have {MOST_TEXTS:,} texts")
        if any(len(text) > MAX_CHARACTERS for text in texts):
            raise HTTPException(413, f"a text may have {MAX_CHARACTERS:,} characters")
        return await asyncio.wrap_future(batcher.submit(list(map(Document, texts))))

    @app.post(
        "/tag",
        response_model=Answer,
        responses={413: {"description": "Too large"}, 429: {"description": "Too many are waiting"}},
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
    )
    async def tag(request: Texts) -> Response:
        """Find the entities in each text."""
        return json_response({"documents": list(map(to_record, await tagged(request.texts)))})

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP"}

    app.include_router(label_studio.router(tagged))
    app.add_middleware(_Limiter)
    policy = "script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"
    return guard(app, host=host, token=token, is_public=_is_public, policy=policy)


def _is_public(path: str) -> bool:
    return path in ("/health", "/docs", "/openapi.json") or path.startswith("/static-offline-docs/")


class _Limiter:
    """Turns a request away before its body is read, if too much is waiting."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._requests, self._bytes = app, 0, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            return await self._app(scope, receive, send)
        size = int(dict(scope["headers"]).get(b"content-length", MOST_BYTES // 25))
        if self._requests >= MOST_WAITING or self._bytes + size > _MOST_WAITING_BYTES:
            busy = JSONResponse(
                {"detail": "too many requests are waiting"}, 429, {"retry-after": "1"}
            )
            return await busy(scope, receive, send)
        self._requests, self._bytes = self._requests + 1, self._bytes + size
        try:
            await self._app(scope, receive, send)
        finally:
            self._requests, self._bytes = self._requests - 1, self._bytes - size
