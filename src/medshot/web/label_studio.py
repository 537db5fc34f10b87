"""Label Studio's protocol for a machine-learning backend."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, NamedTuple

from defusedxml import ElementTree
from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.labels import folded
from medshot.formats.label_studio import prediction
from medshot.web.guards import json_response


class Task(BaseModel):
    data: dict[str, Any]


class Tasks(BaseModel):
    tasks: list[Task]
    label_config: str | None = None


class _Layout(NamedTuple):
    control: str = "label"
    target: str = "text"
    field: str = "text"
    labels: dict[str, str] | None = None  # The project's spelling of each label that it takes.


def router(tagged: Callable[[list[str]], Awaitable[list[Document]]]) -> APIRouter:
    routes = APIRouter(tags=["Label Studio"])

    @routes.post("/setup")
    async def setup() -> dict[str, str]:
        return {"model_version": "medshot"}

    @routes.post("/predict")
    async def predict(request: Tasks) -> Response:
        """Pre-annotate tasks with those of the model's labels that the project has."""
        layout = _layout(request.label_config) if request.label_config else _Layout()
        texts = [_text(task, layout.field) for task in request.tasks]
        return json_response({"results": [_result(note, layout) for note in await tagged(texts)]})

    @routes.post("/webhook", status_code=201)
    async def webhook() -> dict[str, str]:
        """Acknowledged only: the served model does not change."""
        return {"status": "ok"}

    return routes


def _layout(config: str) -> _Layout:
    try:
        view = ElementTree.fromstring(config)
    except (SyntaxError, ValueError):
        raise MedshotError("label_config is not valid XML, or declares entities") from None
    fields = {tag.get("name"): tag.get("value", "").lstrip("$") for tag in view.iter("Text")}
    for control in view.iter("Labels"):
        if (target := control.get("toName", "")) in fields:
            labels = {
                folded(name): tag.get("alias") or tag.get("value", "")
                for tag in control.iter("Label")
                for name in [tag.get("value", ""), *tag.get("predicted_values", "").split(",")]
            }
            return _Layout(control.get("name", ""), target, fields[target], labels or None)
    raise MedshotError("label_config needs a Labels tag whose toName is a Text tag")


def _text(task: Task, field: str) -> str:
    # An uploaded text file's field has no name.
    text = task.data.get(field, task.data.get("$undefined$"))
    if not isinstance(text, str):
        raise MedshotError(f"a task's data has no text under {field}")
    return text


def _result(note: Document, layout: _Layout) -> dict[str, Any]:
    spans = list(note.spans or ())
    if (labels := layout.labels) is not None:
        spans = [replace(s, label=labels[key]) for s in spans if (key := folded(s.label)) in labels]
    score = sum(span.score or 0 for span in spans) / max(len(spans), 1)
    return prediction(spans, layout.control, layout.target) | {"score": score}
