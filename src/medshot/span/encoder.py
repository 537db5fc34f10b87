"""The pre-trained part of a model: span vectors from text, and label vectors from names."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from medshot.core.errors import MedshotError
from medshot.core.windows import Window
from medshot.core.words import Words
from medshot.span.features import Featuriser, candidate_spans
from medshot.span.runtime import open_graph
from medshot.span.terms import Indices, TermList

Floats = NDArray[np.float32]

SPANS_GRAPH, NAMES_GRAPH = "spans.onnx", "names.onnx"
TOKENIZER, TABLES, ARCHITECTURE = "tokenizer.json", "tables.safetensors", "config.json"
FILES = (SPANS_GRAPH, NAMES_GRAPH, TOKENIZER, TABLES, ARCHITECTURE)


class Scored(NamedTuple):
    """A window's spans, by their first and last word in the whole text."""

    first: Indices
    last: Indices
    logits: Floats  # spans, labels
    vectors: Floats


class Encoder:
    def __init__(self, folder: Path, keeper: object = None) -> None:
        """`keeper` is whatever keeps a temporary folder in being."""
        self.folder, self._keeper = folder.resolve(), keeper
        tables = load_file(folder / TABLES)
        self._levels, self._scales = tables["piece_levels"], tables["piece_scales"]
        terms = TermList(tables["term_hashes"], tables["term_classes"])
        pieces = iter(tables["merged_pieces"].tolist())
        merges = (list(islice(pieces, length)) for length in tables["merge_lengths"].tolist())
        self.featuriser = Featuriser(Tokenizer.from_file(str(folder / TOKENIZER)), terms, merges)
        self._spans = open_graph(folder / SPANS_GRAPH)
        self.label_width: int = self._spans.get_inputs()[-1].shape[1]

    def windows(self, words: Words) -> Iterator[Window]:
        return self.featuriser.windows(words.strings, words.gaps)

    def score(self, words: Words, window: Window, labels: Floats, max_width: int) -> Scored:
        """Score one window alone: in a batch, notes would sway each other's 8-bit scales."""
        seen, owned = window
        part, shift = slice(seen.start, seen.stop), 1 - seen.start
        features = self.featuriser.features(words.strings[part], words.gaps[part])
        first, last = candidate_spans(owned, seen.stop, max_width)
        inputs = {
            "embeddings": self.embeddings(features.pieces)[None],
            "word_of_piece": features.word_of_piece[None],
            "traits": features.traits[None],
            "first": first + shift,
            "last": last + shift,
            "labels": labels,
        }
        return Scored(first, last, *self._spans.run(None, inputs))

    def name_vectors(self, names: Sequence[str]) -> Floats:
        if not (self.folder / NAMES_GRAPH).exists():
            raise MedshotError("a model on another encoder cannot find new labels by name")
        embedded = (self.embeddings(self.featuriser.name_pieces(name))[None] for name in names)
        return np.concatenate([self._names.run(None, {"embeddings": e})[0] for e in embedded])

    def embeddings(self, pieces: Indices | list[int] | slice) -> Floats:
        rows: Floats = self._levels[pieces] * self._scales[pieces, None]
        return rows

    @cached_property
    def _names(self) -> Any:
        return open_graph(self.folder / NAMES_GRAPH)
