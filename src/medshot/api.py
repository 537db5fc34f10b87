"""Load, learn and evaluate. SciPy and PyTorch are slow to import, so each waits until needed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medshot.core.alignment import annotated, warn_if_predicted
from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.labels import label_list
from medshot.core.methods import known_method
from medshot.core.model import Model, is_model_folder, opened_model
from medshot.core.progress import Progress, silent
from medshot.formats.reading import read
from medshot.span.model import SpanModel, open_span_model

if TYPE_CHECKING:
    from medshot.evaluation.scores import Evaluation

Documents = Iterable[Document] | str | os.PathLike[str]


def load(
    path: str | os.PathLike[str] | None = None,
    *,
    labels: str | Iterable[str] | None = None,
    device: str = "cpu",
) -> Model:
    """Open a model folder, or the bundled model with its default clinical labels.

    Without `path`, `labels` are any types to find by name. With it, they select among its labels.
    """
    if path is None:
        _refuse_for_span(device=device != "cpu")
        bundled = open_span_model()
        return bundled if labels is None else bundled.by_name(label_list(labels))
    model: Model
    with opened_model(Path(path)) as (method, fields):
        if method == "span":
            _refuse_for_span(device=device != "cpu")
            model = SpanModel.load(Path(path), fields)
        else:
            from medshot.methods.model import TaggerModel

            model = TaggerModel.load(Path(path), method, fields, device)
    return model if labels is None else model.only(label_list(labels))


def learn(
    examples: Documents,
    *,
    method: str = "span",
    dev: Documents | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    sources: Sequence[Documents | Model] = (),
    device: str = "cpu",
    progress: Progress = silent,
) -> Model:
    """Fit a model to annotated notes. What cannot be used is reported as a `MedshotWarning`.

    `dev` is other annotated notes, which set the threshold or stop the training. `settings`,
    `sources` and `device` are for the published methods.
    """
    method = known_method(method)
    documents = _annotated(examples, "the examples")
    warn_if_predicted(documents)
    held_out = [] if dev is None else _annotated(dev, "the dev notes")
    if method == "span":
        _refuse_for_span(settings=bool(settings), source=bool(sources), device=device != "cpu")
        from medshot.span.learning import learn_labels

        model = learn_labels(open_span_model().encoder, documents, seed, progress)
        if not held_out:
            return model
        from medshot.evaluation.tuning import tune_threshold

        return tune_threshold(model, held_out, progress)

    from medshot.methods.learning import learn_method

    return learn_method(
        method,
        documents,
        dev=held_out,
        sources=[_source(source, device) for source in sources],
        settings=settings or {},
        device=device,
        seed=seed,
        progress=progress,
    )


def evaluate(
    gold: Documents, predictions: Model | Documents, *, progress: Progress = silent
) -> "Evaluation":
    """Score a model, or the notes that something has tagged, against annotated notes."""
    from medshot.evaluation.pairing import pair_up
    from medshot.evaluation.scores import score_pairs

    documents = _documents(gold)
    if isinstance(predictions, Model):
        predictions = predictions.tag_many(documents, progress=progress)
    return score_pairs(pair_up(documents, _documents(predictions, predictions=True)))


def _refuse_for_span(**given: bool) -> None:
    for name in filter(given.get, given):
        raise MedshotError(f"the span method takes no {name}; only the published methods do")


def _source(given: Documents | Model, device: str) -> list[Document] | Model:
    if isinstance(given, str | os.PathLike) and is_model_folder(Path(given)):
        return load(given, device=device)
    return given if isinstance(given, Model) else _annotated(given, "the source")


def _documents(given: Documents, **reading: Any) -> list[Document]:
    documents = read(given, **reading) if isinstance(given, str | os.PathLike) else list(given)
    if not all(isinstance(document, Document) for document in documents):
        raise MedshotError("expected a path or a list of Document objects")
    return documents


def _annotated(given: Documents, what: str) -> list[Document]:
    return annotated(_documents(given), given if isinstance(given, str | os.PathLike) else what)
