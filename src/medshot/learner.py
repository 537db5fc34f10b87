"""Learn a span model, as deeply as the data and the installed extras allow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import islice
from random import Random
from statistics import median
from typing import Any

from medshot.core.document import Document
from medshot.core.errors import MedshotError, warn
from medshot.core.extras import has_extra
from medshot.core.labels import folded, labels_of
from medshot.core.progress import Progress
from medshot.core.sampling import up_to_words
from medshot.evaluation.estimate import cross_validate
from medshot.span.learning import Lesson
from medshot.span.model import SpanModel, open_span_model

ENOUGH_TO_TUNE = 5  # Mentions of the median label.
_UNLABELLED_NOTES, _UNLABELLED_WORDS = 20_000, 40_000


@dataclass(frozen=True)
class Settings:
    """What `--set` can change."""

    depth: str = "auto"  # Or labels, or encoder.
    encoder: str = ""  # A hub name or a folder, in place of the bundled one.
    epochs: int = 0  # Of tuning the encoder; 0 goes by the amount of data.
    learning_rate: float = 0  # Likewise.

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "Settings":
        kinds: dict[str, Any] = {setting.name: setting.type for setting in fields(cls)}
        values = {}
        for key, value in given.items():
            if (name := key.strip().lower().replace("-", "_")) not in kinds:
                raise MedshotError(f"span has no setting {key}; it has {', '.join(kinds)}")
            try:
                values[name] = kinds[name](value)
            except (TypeError, ValueError):
                raise MedshotError(f"the setting {name} must be a number") from None
        settings = cls(**values)
        if settings.depth not in ("auto", "labels", "encoder"):
            raise MedshotError("the setting depth must be auto, labels or encoder")
        if settings.encoder and settings.depth == "labels":
            raise MedshotError("another encoder has to be trained, so depth cannot be labels")
        if not (settings.epochs >= 0 and 0 <= settings.learning_rate < 1):
            raise MedshotError("epochs cannot be negative, and learning_rate is from 0 to 1")
        return settings


@dataclass(frozen=True)
class Help:
    """What a user has besides annotated notes."""

    unlabelled: Iterable[Document] | None = None
    terms: Mapping[str, Iterable[str]] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)


def learn_span(
    documents: Sequence[Document],
    dev: Sequence[Document],
    extra: Help,
    settings: Settings,
    *,
    device: str,
    seed: int,
    progress: Progress,
) -> SpanModel:
    labels = labels_of(documents)
    labels += [label for label in extra.terms if folded(label) not in map(folded, labels)]
    untaught = open_span_model().by_name(labels, extra.descriptions).with_terms(extra.terms)
    lesson = Lesson(untaught, documents, seed, progress)
    estimate = None if settings.encoder else cross_validate(lesson, documents, progress)
    model = lesson.model
    texts = [] if extra.unlabelled is None else _some_of(extra.unlabelled, seed)
    if _should_tune(model, settings):
        from medshot.training.tuning import tune_encoder

        del lesson
        tune = partial(tune_encoder, model, documents, settings, device, seed, progress)
        model = tune([])
        if texts:  # Start again, now with the tuned model's reading of the texts as well.
            model = tune(list(model.tag_many(texts, progress=progress)))
    elif texts:
        model = lesson.with_unlabelled(texts)
    model = replace(model, manifest=replace(model.manifest, estimate=estimate))
    if not dev:
        return model
    from medshot.evaluation.tuning import tune_threshold

    return tune_threshold(model, dev, progress)


def could_tune(mentions: Mapping[str, int]) -> bool:
    return median(filter(None, mentions.values())) >= ENOUGH_TO_TUNE


def _should_tune(model: SpanModel, settings: Settings) -> bool:
    if settings.depth != "auto":
        return settings.depth == "encoder"
    is_asked = settings != Settings()
    return is_asked or (could_tune(model.mentions) and has_extra("train"))


def _some_of(notes: Iterable[Document], seed: int) -> list[Document]:
    first = list(islice(notes, _UNLABELLED_NOTES))
    chosen = up_to_words(first, _UNLABELLED_WORDS, Random(seed))
    if not any(note.text.strip() for note in chosen):
        raise MedshotError("the unlabelled notes have no text")
    if len(chosen) < len(first):
        warn(f"a random {len(chosen):,} of the first {len(first):,} unlabelled notes were enough")
    return chosen
