"""From annotated notes to a published method's model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from pydantic import ValidationError

from medshot.core.alignment import align
from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.labels import labels_of
from medshot.core.memory import remembering
from medshot.core.model import Model
from medshot.core.progress import Progress
from medshot.core.remarks import Remarks
from medshot.core.sentences import split_sentences
from medshot.methods import tagger_class
from medshot.methods.model import TaggerModel
from medshot.methods.parts.fitting import sentence_f1
from medshot.methods.parts.tagger import Settings, Task
from medshot.methods.parts.tags import Corpus, Sentence
from medshot.training.pretrained import find_device


def learn_method(
    method: str,
    examples: Sequence[Document],
    dev: Sequence[Document],
    sources: Sequence[Sequence[Document] | Model],
    settings: Mapping[str, Any],
    *,
    device: str,
    seed: int,
    progress: Progress,
) -> TaggerModel:
    """With sources and no examples, the model is only good for reuse as a source."""
    kind = tagger_class(method)
    if sources and not kind.reuses:
        raise MedshotError(f"{method} learns from the examples alone, and takes no source")
    earlier = [source for source in sources if isinstance(source, Model)]
    taggers = [m.tagger for m in earlier if isinstance(m, TaggerModel) and m.method in kind.reuses]
    if len(taggers) != len(earlier) or len(earlier) > 1:
        raise MedshotError(f"{method} can reuse one model, made by {' or '.join(kind.reuses)}")
    corpus = as_corpus(examples, labels_of(examples))
    task = Task(
        checked_settings(method, settings),
        corpus,
        as_corpus(dev, corpus.labels).sentences,
        [
            as_corpus(source, labels_of(source))
            for source in sources
            if not isinstance(source, Model)
        ],
        taggers[0] if taggers else None,
        find_device(device),
        seed,
        progress,
    )
    counts = Counter(label for sentence in corpus.sentences for _, _, label in sentence.mentions)
    if examples and not counts:
        raise MedshotError("none of the marked mentions can be used")
    torch.manual_seed(seed)
    with remembering():
        tagger = kind.learn(task).eval()
        dev_f1 = sentence_f1(tagger, task.dev) if task.dev else None
    mentions = {label: counts[number] for number, label in enumerate(corpus.labels)}
    return TaggerModel(method, tagger, [*corpus.labels], mentions, dev_f1)


def source_recipe(method: str, given: Mapping[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """The method and settings that make the source model which `method` can reuse, if any."""
    if not (reuses := tagger_class(method).reuses):
        return None
    shared = tagger_class(reuses[0]).Settings.model_fields
    return reuses[0], checked_settings(method, given).model_dump(include=set(shared))


def checked_settings(method: str, given: Mapping[str, Any]) -> Settings:
    kind: type[Settings] = tagger_class(method).Settings
    changes = {key.strip().lower().replace("-", "_"): value for key, value in given.items()}
    if "epochs" in changes:  # Whoever asks for three epochs means three.
        changes.setdefault("min_steps", 0)
    try:
        return kind(**changes)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "extra_forbidden":
            known = ", ".join(kind.model_fields)
            raise MedshotError(
                f"{method} has no setting {fault['loc'][0]}; it has {known}"
            ) from None
        raise MedshotError(f"the setting {fault['loc'][0]}: {fault['msg'].lower()}") from None


def as_corpus(documents: Sequence[Document], labels: list[str]) -> Corpus:
    """Sentences with mentions that tags can hold. Of two that overlap, the shorter is kept."""
    remarks, sentences = Remarks(), []
    for words, mentions in align(documents, remarks):
        taken: set[int] = set()
        kept = {}
        for span, at, place in sorted(mentions, key=lambda mention: len(mention.at)):
            if span.label not in labels:
                remarks.add("mention", "not used, as the examples lack the label", place)
            elif span.fragments or taken.intersection(at):
                remarks.add("mention", "not used, as discontinuous or overlapping another", place)
            else:
                taken.update(at)
                kept[at.start] = at, labels.index(span.label)
        for sentence in split_sentences(words, (at for at, _ in kept.values())):
            inside = (kept[index] for index in sentence if index in kept)
            shift = sentence.start
            flat = [(at.start - shift, at.stop - shift, label) for at, label in inside]
            sentences.append(Sentence(tuple(words.strings[shift : sentence.stop]), flat))
    remarks.report()
    return Corpus(labels, sentences)
