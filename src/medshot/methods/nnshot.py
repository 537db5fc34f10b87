"""NNShot (Yang and Katiyar 2020): each word takes the tag of its nearest example word."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from random import Random
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional

from medshot.methods.bert import BERT, BertLinear, BertSettings
from medshot.methods.parts.abstract_moves import CONLL_MOVES, count_moves
from medshot.methods.parts.encoder import WordEncoder
from medshot.methods.parts.fitting import shuffled
from medshot.methods.parts.tagger import Tagger, Task
from medshot.methods.parts.tags import TagSet, Words, merged, word_mask

_READY_SOURCE_MODEL = "dslim/bert-base-NER"  # Trained on CoNLL-2003.


class NNShotSettings(BertSettings):
    """Nothing is trained on the examples: these apply to a source corpus."""

    encoder: str = ""  # Plain BERT if there is a source, and else a model trained on one.


class NNShot(Tagger):
    """`data` has the tag of each example word, and the source's tag transitions."""

    Settings = NNShotSettings
    keeps = "a vector for every word of the examples, from which words can be guessed"
    reuses = ("nnshot", "structshot")
    support: Tensor

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.tags = TagSet("IO", len(self.labels))
        self.register_buffer(
            "support", torch.zeros(len(self.data["tags"]), self.encoders.words.width)
        )

    @classmethod
    def learn(cls, task: Task) -> Self:
        encoder, moves = _source_model(task)
        encoder.to(task.device)
        tag_set, tags = TagSet("IO", len(task.examples.labels)), []
        vectors = [torch.empty(0, encoder.width, device=task.device)]
        for batch in shuffled(task.examples.sentences, 64, Random(0)):
            sentences = [sentence.words for sentence in batch]
            vectors.append(encoder.frozen(sentences)[word_mask(sentences, task.device)])
            tags += [tag for sentence in batch for tag in tag_set.encode(sentence)]
            task.progress("words", len(vectors[-1]))
        data = {"tags": tags, "moves": moves}
        tagger = cls(task.settings, task.examples.labels, {"words": encoder}, data)
        tagger.support = functional.normalize(torch.cat(vectors))
        return tagger

    def emissions(self, sentences: Sequence[Words]) -> Tensor:
        """Minus the squared distance to each tag's nearest word; an absent tag is impossible."""
        words = functional.normalize(self.encoders.words.frozen(sentences), dim=2)
        closeness = 2 * words @ self.support.T - 2
        tags = torch.tensor(self.data["tags"], device=self.device).expand_as(closeness)
        nearest = closeness.new_full((*closeness.shape[:2], len(self.tags)), -torch.inf)
        return nearest.scatter_reduce(2, tags, closeness, "amax")


def _source_model(task: Task) -> tuple[WordEncoder, dict[str, list[list[float]]]]:
    if task.earlier:
        return deepcopy(task.earlier.encoders.words), task.earlier.data["moves"]
    if not task.sources:
        return WordEncoder.fetch(task.settings.encoder or _READY_SOURCE_MODEL), CONLL_MOVES
    source = merged(task.sources)
    settings = task.settings.model_copy(update={"encoder": task.settings.encoder or BERT})
    trained = BertLinear.learn(replace(task, settings=settings, examples=source, dev=[]))
    return trained.encoders.words, {scheme: count_moves(source, scheme) for scheme in CONLL_MOVES}
