"""The review page, and what it asks of a session."""

import io
from pathlib import Path
from shutil import make_archive
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import Body, FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from medshot.formats.project import Conflict, Mention, Passage
from medshot.formats.reading import stream
from medshot.formats.table import WRITERS
from medshot.formats.writing import write_to
from medshot.review.session import Session
from medshot.web.guards import QUIET, guard, json_response

_PAGE = Path(__file__).parent / "page"


class Verdict(BaseModel):
    passage: Passage
    spans: list[Mention] | None  # None to skip.
    suggested: list[Mention]
    version: int


def review_app(session: Session, host: str, token: str) -> FastAPI:
    app = FastAPI(openapi_url=None, **QUIET)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.exception_handler(Conflict)
    async def conflict(_: Request, error: Conflict) -> Response:
        return JSONResponse({"detail": str(error), "version": error.version}, 409)

    @app.get("/")
    def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    @app.get("/api/passage")
    def passage(position: int = -1) -> Response:
        return json_response(session.earlier(position))

    @app.post("/api/decisions")
    def decide(verdict: Verdict) -> Response:
        decided = session.decide(verdict.passage, verdict.spans, verdict.suggested, verdict.version)
        return json_response(session.next() | {"decision": decided})

    @app.post("/api/undo")
    def undo(decision: Annotated[int, Body(embed=True, ge=0, lt=2**62)]) -> Response:
        return json_response(session.undo(decision))

    @app.post("/api/labels")
    def add_label(name: Annotated[str, Body(embed=True)]) -> Response:
        return json_response(session.add_label(name))

    @app.get("/api/annotations.{format}")
    def annotations(format: Literal["jsonl", "csv"]) -> Response:
        file = io.BytesIO()
        write_to(file, stream(session.project.folder), WRITERS[format], "the annotations")
        return Response(file.getvalue(), media_type="application/octet-stream")

    @app.get("/api/model.zip")
    def model() -> Response:
        with TemporaryDirectory() as folder:
            session.model().save(Path(folder, "model"))
            archive = make_archive(f"{folder}/archive", "zip", folder, "model")
            return Response(Path(archive).read_bytes(), media_type="application/zip")

    return guard(
        app,
        host=host,
        token=token,
        is_public=lambda path: path.startswith("/page/"),
        policy="form-action 'none'",
    )
