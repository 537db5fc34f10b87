"""The spaCy component `medshot`, which spaCy finds through an entry point."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import filter_spans

import medshot
from medshot.core.document import Document
from medshot.core.model import Model

_DEFAULTS = {"model": None, "labels": None, "threshold": None, "spans_key": "medshot"}


@Language.factory("medshot", default_config=_DEFAULTS, assigns=["doc.ents", "doc.spans"])
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    labels: list[str] | str | None,
    threshold: float | None,
    spans_key: str,
) -> "Component":
    return Component({"path": model, "labels": labels, "threshold": threshold}, spans_key)


class Component:
    """`doc.spans` gets every mention. `doc.ents` gets those that fit beside the ones it has."""

    def __init__(self, choice: dict[str, Any], spans_key: str) -> None:
        self._choice, self._spans_key = choice, spans_key

    @cached_property
    def _model(self) -> Model:
        """Loaded late, so that a saved pipeline does not need the folder that it was made from.

        spaCy probes for an attribute named `model` before it restores a component.
        """
        return medshot.load(**self._choice)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated(doc, self._model.tag(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        waiting: deque[Doc] = deque()

        def texts() -> Iterator[str]:
            for doc in docs:
                waiting.append(doc)
                yield doc.text

        for tagged in self._model.tag_many(texts()):
            yield self._annotated(waiting.popleft(), tagged)

    def _annotated(self, doc: Doc, tagged: Document) -> Doc:
        mentions = tagged.spans or ()
        spans: list[Any] = [
            doc.char_span(span.start, span.end, span.label, alignment_mode="expand")
            for span in mentions
        ]
        # A mention may be part of one of spaCy's tokens, so its own offsets are kept too.
        attributes = {
            "scores": [span.score for span in mentions],
            "offsets": [(span.start, span.end) for span in mentions],
        }
        doc.spans[self._spans_key] = SpanGroup(
            doc, name=self._spans_key, attrs=attributes, spans=spans
        )
        free = [span for span in spans if not any(token.ent_type for token in span)]
        doc.ents = [*doc.ents, *filter_spans(free)]
        return doc

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        self._model.save(path)

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> Self:
        self._choice = {"path": Path(path).resolve()}
        vars(self).pop("_model", None)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """For `n_process`: each process loads the model for itself."""
        return {key: value for key, value in vars(self).items() if key != "_model"}
