"""A published method's tagger as a model: documents in and out, and a folder on disk."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file

from medshot.core.document import Document, Span
from medshot.core.errors import warn
from medshot.core.labels import selected
from medshot.core.model import Model
from medshot.core.parallel import cores
from medshot.core.progress import Progress
from medshot.core.sentences import split_sentences
from medshot.core.words import split_words
from medshot.methods import tagger_class
from medshot.methods.parts.encoder import WordEncoder
from medshot.methods.parts.tagger import Found, Tagger
from medshot.training.pretrained import find_device

_WEIGHTS, _DATA = "weights.safetensors", "data.json"
_DOCUMENTS_AT_ONCE, _BATCH_WORDS = 64, 1500


@dataclass(frozen=True, eq=False)
class TaggerModel(Model):
    method: str
    tagger: Tagger = field(repr=False)
    reported: list[str | None]  # For each of the tagger's labels, how it is spelled, if at all.
    learned_from: dict[str, int]
    f1_on_dev: float | None

    @property
    def labels(self) -> list[str]:
        return list(filter(None, self.reported))

    @property
    def mentions(self) -> dict[str, int]:
        return self.learned_from

    @property
    def dev_f1(self) -> float | None:
        return self.f1_on_dev

    def only(self, labels: list[str]) -> Self:
        return replace(self, reported=selected(self.reported, labels))

    def _tag(
        self, documents: Iterable[Document], jobs: int | None, progress: Progress
    ) -> Iterator[Document]:
        documents = iter(documents)
        if jobs:
            torch.set_num_threads(cores(jobs))
        while group := list(islice(documents, _DOCUMENTS_AT_ONCE)):
            split = [split_words(document.text) for document in group]
            ranges = [list(split_sentences(words)) for words in split]
            sentences = [
                tuple(words.strings[at.start : at.stop])
                for words, own in zip(split, ranges, strict=True)
                for at in own
            ]
            results = iter(self._predict(sentences, progress))
            for document, words, own in zip(group, split, ranges, strict=True):
                spans = [
                    Span(
                        int(words.starts[at[a]]), int(words.ends[at[b - 1]]), name, "", round(p, 4)
                    )
                    for at in own
                    for a, b, label, p in next(results)
                    if (name := self.reported[label])
                ]
                yield replace(document, spans=spans)

    def _predict(self, sentences: list[tuple[str, ...]], progress: Progress) -> list[list[Found]]:
        waiting = sorted(dict.fromkeys(sentences), key=len, reverse=True)
        found: dict[tuple[str, ...], list[Found]] = {}
        while waiting:
            size = max(1, _BATCH_WORDS // len(waiting[0]))
            batch, waiting = waiting[:size], waiting[size:]
            found |= dict(zip(batch, self.tagger.predict(batch), strict=True))
            progress("words", sum(map(len, batch)))
        return [found[sentence] for sentence in sentences]

    def _write(self, folder: Path) -> dict[str, Any]:
        tagger = self.tagger
        if tagger.keeps:
            warn(f"a {self.method} model holds {tagger.keeps}; guard it as you do the notes")
        state = {name: tensor.cpu().contiguous() for name, tensor in tagger.state_dict().items()}
        save_file(state, folder / _WEIGHTS)
        (folder / _DATA).write_text(json.dumps(tagger.data), "utf-8")
        for name, encoder in tagger.encoders.items():
            encoder.save_architecture(folder / name)
        return {
            "method": self.method,
            "labels": self.reported,
            "mentions": self.mentions,
            "dev_f1": self.dev_f1,
            "settings": tagger.settings.model_dump(),
            "encoders": list(tagger.encoders),
        }

    @classmethod
    def load(cls, folder: Path, method: str, fields: dict[str, Any], device: str) -> Self:
        kind = tagger_class(method)
        encoders = {name: WordEncoder.blank(folder / name) for name in fields["encoders"]}
        data = json.loads((folder / _DATA).read_text("utf-8"))
        tagger = kind(kind.Settings(**fields["settings"]), list(fields["mentions"]), encoders, data)
        tagger.load_state_dict(load_file(folder / _WEIGHTS))
        tagger.to(find_device(device)).eval()
        return cls(method, tagger, fields["labels"], fields["mentions"], fields["dev_f1"])
