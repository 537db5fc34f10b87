"""The words most like a word, for SANER: by a GloVe file, or by a sentence encoder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from medshot.core.errors import MedshotError
from medshot.formats.source import open_source
from medshot.methods.parts.encoder import WordEncoder


class Neighbours(nn.Module):
    """Ranks `words` by cosine. Without an encoder, a word outside them has no neighbours."""

    vectors: Tensor

    def __init__(self, words: list[str], vectors: Tensor, count: int) -> None:
        super().__init__()
        self.register_buffer("vectors", functional.normalize(vectors).half())
        self._rows = {word: row for row, word in enumerate(words)}
        self._count = min(count, len(words) - 1)

    @torch.no_grad()
    def forward(self, words: Sequence[str], encoder: WordEncoder | None) -> dict[str, list[int]]:
        """For each word, the rows of the words nearest to it, itself left out."""
        queries = {word: self.vectors[self._rows[word]] for word in words if word in self._rows}
        if encoder and (unseen := [word for word in words if word not in queries]):
            queries |= dict(zip(unseen, embed_alone(unseen, encoder), strict=True))
        nearest: dict[str, list[int]] = {word: [] for word in words}
        candidates, asked = self.vectors.float().T, list(queries)
        for start in range(0, len(asked), 256):
            batch = asked[start : start + 256]
            similarity = torch.stack([queries[word].float() for word in batch]) @ candidates
            for word, rows in zip(
                batch, similarity.topk(self._count + 1).indices.tolist(), strict=True
            ):
                nearest[word] = [row for row in rows if row != self._rows.get(word)][: self._count]
        return nearest


@torch.no_grad()
def embed_alone(words: Sequence[str], encoder: WordEncoder) -> Tensor:
    return torch.stack([pieces.mean(0) for pieces in encoder.eval().pieces(words)])


def encoder_space(seen: Iterable[str], encoder: WordEncoder) -> tuple[list[str], Tensor]:
    """The words seen in training, and the whole words of the encoder's own vocabulary."""
    words = sorted({*seen, *filter(str.isalpha, encoder.tokenizer.get_vocab())})
    return words, embed_alone(words, encoder)


def glove_space(path: Path) -> tuple[list[str], Tensor]:
    vectors: dict[str, Tensor] = {}
    with open_source(path) as source:
        width = len("".join(source.head[:1]).split()) - 1
        for number, line in enumerate(filter(str.strip, source.lines), 1):
            word, *numbers = line.rstrip().rsplit(" ", width)
            try:
                vectors[word] = torch.tensor(list(map(float, numbers))).view(max(width, 1))
            except (RuntimeError, ValueError):
                raise MedshotError(
                    f"{path}, line {number}: expected a word and its numbers"
                ) from None
    if not vectors:
        raise MedshotError(f"{path}: has no word vectors")
    return list(vectors), torch.stack(list(vectors.values()))
