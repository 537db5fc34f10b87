"""A BERT-style encoder that gives one vector for each word: that of its first piece."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from medshot.core.memory import MEMORY
from medshot.methods.parts.tags import Words
from medshot.training.pretrained import bfloat16_if_native, blank_encoder, fetch_encoder

_WINDOW_PIECES = 126
_WORD_CHARACTERS = 30  # Only a word's first piece is used, so its far end changes little.
_EFFICIENT_PIECES, _BATCH_PIECES = 150, 1024


class WordEncoder(nn.Module):
    def __init__(self, model: Any, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.model, self.tokenizer = model, tokenizer
        self.width: int = model.config.hidden_size

    @classmethod
    def fetch(cls, name: str) -> Self:
        return cls(*fetch_encoder(name))

    @classmethod
    def blank(cls, folder: Path) -> Self:
        return cls(blank_encoder(folder), Tokenizer.from_file(str(folder / "tokenizer.json")))

    def save_architecture(self, folder: Path) -> None:
        folder.mkdir()
        self.model.config.to_json_file(folder / "config.json")
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    def forward(self, sentences: Sequence[Words]) -> list[Tensor]:
        """Each sentence's word vectors. A long sentence is read in several windows."""
        windows = [self.windows(words) for words in sentences]
        encodings = [self._encode(window) for parts in windows for window in parts]
        vectors = map(_word_vectors, encodings, self._run(encodings))
        return [torch.cat(list(islice(vectors, len(parts)))) for parts in windows]

    def paired(self, pairs: Sequence[tuple[Words, Words]]) -> list[tuple[Tensor, Tensor]]:
        """The word vectors of each pair of windows, read together."""
        encodings = [self._encode(*pair) for pair in pairs]
        return [
            (_word_vectors(encoding, pieces, 0), _word_vectors(encoding, pieces, 1))
            for encoding, pieces in zip(encodings, self._run(encodings), strict=True)
        ]

    def pieces(self, texts: Sequence[str]) -> list[Tensor]:
        """The vectors of all of each short text's pieces, the opening one first."""
        return self._run([self._encode(self.windows(tuple(text.split()))[0]) for text in texts])

    @torch.no_grad()
    def frozen(self, sentences: Sequence[Words]) -> Tensor:
        """Padded word vectors, from an encoder that will not be trained any further."""
        self.eval()
        memory = MEMORY.get()
        memory, key = ({}, b"") if memory is None else (memory, self._fingerprint)
        new = [words for words in dict.fromkeys(sentences) if (key, words) not in memory]
        memory |= {
            (key, words): vectors.half() for words, vectors in zip(new, self(new), strict=True)
        }
        return pad_sequence([memory[key, words] for words in sentences], batch_first=True).float()

    def windows(self, words: Words) -> list[Words]:
        windows: list[list[str]] = [[]]
        size = 0
        for word in (word[:_WORD_CHARACTERS] for word in words):
            pieces = len(self.tokenizer.encode(word, add_special_tokens=False))
            if size + pieces > _WINDOW_PIECES:
                windows.append([])
                size = 0
            windows[-1].append(word if pieces else "?")  # The tokenizer drops a few characters.
            size += pieces or 1
        return list(map(tuple, windows))

    @cached_property
    def _fingerprint(self) -> bytes:
        digest = hashlib.blake2b()
        for parameter in self.parameters():
            digest.update(parameter.detach().sum(0).cpu().numpy().tobytes())
        return digest.digest()

    def _encode(self, window: Words, other: Words = ()) -> Encoding:
        return self.tokenizer.encode(list(window), list(other) or None, is_pretokenized=True)

    def _run(self, encodings: Sequence[Encoding]) -> list[Tensor]:
        if not encodings:
            return []
        device = self.model.device
        outputs: dict[int, Tensor] = {}
        # One look-up and one cast of the weights serve every batch, which spares their gradients.
        ids = torch.tensor([piece for encoding in encodings for piece in encoding.ids])
        embedded = self.model.get_input_embeddings()(ids.to(device))
        rows = embedded.split(list(map(len, encodings)))
        with bfloat16_if_native(device):
            for batch in _by_length(encodings):
                types, mask = (
                    pad_sequence([torch.tensor(getattr(encodings[i], field)) for i in batch], True)
                    for field in ("type_ids", "attention_mask")
                )
                inputs = {"attention_mask": mask.to(device)}
                if getattr(self.model.config, "type_vocab_size", 0) > 1:
                    inputs["token_type_ids"] = types.to(device)
                padded = pad_sequence([rows[index] for index in batch], True)
                hidden = self.model(inputs_embeds=padded, **inputs)[0].float()
                outputs |= dict(zip(batch, hidden, strict=True))
        return [outputs[index][: len(encoding)] for index, encoding in enumerate(encodings)]


def _by_length(encodings: Sequence[Encoding]) -> Iterator[list[int]]:
    """Batches of about one length, so that little time goes on padding."""
    order = sorted(range(len(encodings)), key=lambda index: len(encodings[index]))
    while order:
        batch = [order.pop()]
        longest = len(encodings[batch[0]])
        while order and longest * len(batch) < _BATCH_PIECES:
            if (
                longest * len(batch) > _EFFICIENT_PIECES
                and len(encodings[order[-1]]) < 0.8 * longest
            ):
                break
            batch.append(order.pop())
        yield batch


def _word_vectors(encoding: Encoding, pieces: Tensor, side: int = 0) -> Tensor:
    firsts: dict[int | None, int] = {}
    for position, (sequence, word) in enumerate(
        zip(encoding.sequence_ids, encoding.word_ids, strict=True)
    ):
        if sequence == side:
            firsts.setdefault(word, position)
    return pieces[list(firsts.values())]
