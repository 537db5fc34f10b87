"""The student's network, and its training on tagged notes."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from medshot.core.document import Document
from medshot.core.progress import Progress
from medshot.core.words import split_words
from medshot.span.features import MAX_WIDTH
from medshot.span.manifest import Manifest
from medshot.span.model import open_span_model
from medshot.span.student import N_STYLES, ROLES, Inputs, StudentModel, WordCoder
from medshot.span.terms import N_FLAGS
from medshot.training.augment import mention_pools, with_swaps
from medshot.training.export import export_graph
from medshot.training.loop import Schedule, train
from medshot.training.pretrained import bfloat16_if_native

_WIDTH, _REACHES = 128, (1, 2, 1, 4)
_BATCH_WORDS, _RATE = 1024, 3e-3
_WORDS_TO_SEE, _MOST_EPOCHS, _FEWEST_STEPS = 3_000_000, 20, 150
_THRESHOLD = 0.4  # Chosen on development data.
_SWAPPED, _HIDDEN_WORDS, _DROPOUT = 0.25, 0.12, 0.25


class StudentNetwork(nn.Module):
    """Convolutions over words, each of which starts as its pieces in the bundled piece table."""

    def __init__(self, table: Tensor, n_labels: int) -> None:
        super().__init__()
        self.pieces = nn.Embedding.from_pretrained(table, padding_idx=0)
        self.words = nn.Linear(2 * table.shape[1], _WIDTH)
        self.styles, self.flags = nn.Embedding(N_STYLES, _WIDTH), nn.Linear(N_FLAGS, _WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in _REACHES)
        self.output = nn.Linear(_WIDTH, 1 + len(ROLES) * n_labels)
        self.dropout = nn.Dropout(_DROPOUT)
        nn.init.normal_(self.styles.weight, std=0.1)

    def logits(self, pieces: Tensor, styles: Tensor, flags: Tensor) -> Tensor:
        vectors = self.pieces(pieces)
        mean = vectors.sum(1) / (pieces > 0).sum(1, keepdim=True).clamp(min=1).sqrt()
        states = self.words(self.dropout(torch.cat([vectors[:, 0], mean], 1)))
        states = states + self.styles(styles) + self.flags(flags.float())
        for reach, layer in zip(_REACHES, self.layers, strict=True):
            normal = functional.layer_norm(states, (_WIDTH,))
            padded = functional.pad(normal, (0, 0, reach, reach))
            around = torch.cat([padded[: -2 * reach], normal, padded[2 * reach :]], 1)
            states = states + self.dropout(layer(around).relu())
        logits: Tensor = self.output(functional.layer_norm(states, (_WIDTH,)))
        return logits

    def forward(self, pieces: Tensor, styles: Tensor, flags: Tensor) -> Tensor:
        """The chance of each label and role, for each word."""
        chances = self.logits(pieces, styles, flags).softmax(1)
        return torch.unflatten(chances[:, 1:], 1, (-1, len(ROLES)))


class _Objective(nn.Module):
    def __init__(self, network: StudentNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, make: Callable[[], list[Tensor]]) -> Tensor:
        pieces, styles, flags, tags = make()
        pieces = pieces * (torch.rand(len(pieces), 1) > _HIDDEN_WORDS)
        with bfloat16_if_native(pieces.device):
            logits = self.network.logits(pieces, styles, flags)
        return functional.cross_entropy(logits.float(), tags)


def train_student(
    notes: Sequence[Document], labels: list[str], epochs: int | None, seed: int, progress: Progress
) -> StudentModel:
    torch.manual_seed(seed)
    encoder = open_span_model().encoder
    coder, pools = WordCoder(encoder.featuriser), mention_pools(notes)
    table = torch.from_numpy(encoder.embeddings(slice(coder.featuriser.tokenizer.get_vocab_size())))
    network = StudentNetwork(_narrowed(table), len(labels))

    def batches_of(epoch: int) -> list[Callable[[], list[Tensor]]]:
        random = Random(f"{seed} {epoch}")
        varied = (with_swaps(note, pools, _SWAPPED, random) for note in notes)
        parts = [part for note in varied for part in _encoded(note, coder, labels)]
        random.shuffle(parts)
        batches: list[list[list[np.ndarray]]] = [[]]
        size = 0
        for part in parts:
            if size >= _BATCH_WORDS:
                batches.append([])
                size = 0
            batches[-1].append(part)
            size += len(part[0])
        return [partial(_joined, batch) for batch in batches]

    in_epoch = len(batches_of(0))
    usual = min(_MOST_EPOCHS, max(3, _WORDS_TO_SEE // (in_epoch * _BATCH_WORDS)))
    epochs = epochs or max(usual, math.ceil(_FEWEST_STEPS / in_epoch))
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, _RATE, weight_decay=0.05, fused=True)
    schedule = Schedule(epochs, 0.05, True, partial(nn.utils.clip_grad_norm_, max_norm=1.0))
    for _ in train(_Objective(network), optimiser, batches_of, schedule, seed=seed):
        progress(f"of about {epochs * in_epoch:,} training steps", 1)

    words = split_words("a sample of more words than any layer reaches over, twice")
    sample = coder(words.strings, words.gaps)._asdict()
    with TemporaryDirectory() as folder:
        path = Path(folder, "graph")
        export_graph(network, path, **{name: (torch.tensor(x), 0) for name, x in sample.items()})
        return StudentModel.of(Manifest([*labels], _THRESHOLD, MAX_WIDTH), coder, path)


def _narrowed(table: Tensor) -> Tensor:
    """The table's principal components, at unit variance overall. Piece 0 stands for none."""
    centred = table - table.mean(0)
    narrow: Tensor = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -_WIDTH:]
    narrow[0] = 0
    return narrow / narrow.std()


def _encoded(note: Document, coder: WordCoder, labels: list[str]) -> Iterator[list[np.ndarray]]:
    """The inputs and tags of each stretch of a note. Of nested mentions, the outer is taught."""
    words = split_words(note.text)
    if not words.strings:
        return
    tags = np.zeros(len(words.strings), np.int64)
    for span in sorted(note.spans or (), key=lambda span: span.start - span.end):
        if (at := words.covering(span.start, span.end)) and not tags[at.start : at.stop].any():
            roles = "S" if len(at) == 1 else f"B{'I' * (len(at) - 2)}E"
            first = 1 + len(ROLES) * labels.index(span.label)
            tags[at.start : at.stop] = [first + ROLES.index(role) for role in roles]
    inputs: Inputs = coder(words.strings, words.gaps)
    for start in range(0, len(tags), _BATCH_WORDS // 4):
        yield [array[start : start + _BATCH_WORDS // 4] for array in (*inputs, tags)]


def _joined(parts: list[list[np.ndarray]]) -> list[Tensor]:
    return [torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*parts, strict=True)]
