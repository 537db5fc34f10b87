"""Load, learn, distil and evaluate. SciPy and PyTorch are slow to import, so each waits."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medshot.core.alignment import annotated, warn_if_predicted
from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.labels import label_list
from medshot.core.methods import known_method
from medshot.core.model import Model, is_model_folder, opened_model
from medshot.core.progress import Progress, silent
from medshot.formats.reading import read, stream
from medshot.span.model import SpanModel, open_span_model
from medshot.span.student import StudentModel

if TYPE_CHECKING:
    from medshot.evaluation.scores import Evaluation
    from medshot.training.distilling import Distilled

Documents = Iterable[Document] | str | os.PathLike[str]
Texts = Iterable[Document | str] | str | os.PathLike[str]


def load(
    path: str | os.PathLike[str] | None = None,
    *,
    labels: str | Iterable[str] | None = None,
    descriptions: Mapping[str, str] | None = None,
    threshold: float | None = None,
    device: str = "cpu",
) -> Model:
    """Open a model folder, or the bundled model with its default clinical labels.

    Without `path`, `labels` are any types to find by name and by their `descriptions`. With it,
    they select among its labels.
    """
    model: Model
    if path is None:
        _refuse("a bundled", "the published methods", device=device != "cpu")
        model = bundled = open_span_model()
        if labels is not None or descriptions:
            names = label_list(descriptions or () if labels is None else labels)
            model = bundled.by_name(names, descriptions or {})
    else:
        _refuse("a learned", "labels found by name", description=bool(descriptions))
        model = _open(Path(path), device)
        model = model if labels is None else model.only(label_list(labels))
    return model if threshold is None else model.with_threshold(threshold)


def _open(folder: Path, device: str) -> Model:
    with opened_model(folder) as (method, fields):
        if method in ("span", "student"):
            _refuse(f"a {method}", "the published methods", device=device != "cpu")
            return (SpanModel if method == "span" else StudentModel).load(folder, fields)
        from medshot.methods.model import TaggerModel

        return TaggerModel.load(folder, method, fields, device)


def learn(
    examples: Documents,
    *,
    method: str = "span",
    dev: Documents | None = None,
    unlabelled: Texts | None = None,
    terms: Mapping[str, Iterable[str]] | None = None,
    descriptions: Mapping[str, str] | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    sources: Sequence[Documents | Model] = (),
    device: str = "cpu",
    progress: Progress = silent,
) -> Model:
    """Fit a model to annotated notes. What cannot be used is reported as a `MedshotWarning`.

    `dev` is other annotated notes, which set the threshold or stop the training. `terms` and
    `descriptions` are by label. `sources` are for the published methods.
    """
    method = known_method(method)
    documents = _annotated(examples, "the examples")
    warn_if_predicted(documents)
    held_out = [] if dev is None else _annotated(dev, "the dev notes")
    options: dict[str, Any] = {"device": device, "seed": seed, "progress": progress}
    if method == "span":
        _refuse("a span", "the published methods", source=bool(sources))
        from medshot.learner import Help, Settings, learn_span

        texts = None if unlabelled is None else _texts(unlabelled)
        extra = Help(texts, terms or {}, descriptions or {})
        return learn_span(documents, held_out, extra, Settings.checked(settings or {}), **options)

    given = {
        "unlabelled text": unlabelled is not None,
        "terms": terms,
        "descriptions": descriptions,
    }
    _refuse(f"a {method}", "the span method", **given)
    from medshot.methods.learning import learn_method

    corpora = [_source(source, device) for source in sources]
    return learn_method(method, documents, held_out, corpora, settings or {}, **options)


def distil(
    texts: Texts,
    teacher: Model,
    *,
    epochs: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> "Distilled":
    """Train a much faster model to find in `texts` what `teacher` does, and compare the two."""
    from medshot.training.distilling import distil_from

    return distil_from(teacher, _texts(texts), epochs, seed, progress)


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


def _refuse(kind: str, takers: str, **given: object) -> None:
    for name in filter(given.get, given):
        raise MedshotError(f"{kind} model takes no {name}; that is for {takers}")


def _texts(given: Texts) -> Iterator[Document]:
    if isinstance(given, str | os.PathLike):
        return stream(given, annotations=False)
    return (note if isinstance(note, Document) else Document(note) for note in given)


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
