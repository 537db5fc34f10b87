"""Run the training loop for a tagger, with a minimum of steps and early stopping."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any

import torch
from torch import nn

from medshot.methods.parts.tagger import Tagger, Task
from medshot.methods.parts.tags import Sentence
from medshot.training.loop import Schedule, train

_MOST_CHECKS = 30


def fit(
    tagger: Tagger,
    task: Task,
    optimiser: torch.optim.Optimizer | None = None,
    batches_of: Callable[[Random], Sequence[Any]] | None = None,
    clip: Callable[..., object] = nn.utils.clip_grad_norm_,
) -> None:
    """By default with Adam, on shuffled examples. With dev sentences, the best weights stay."""
    settings = task.settings
    tagger.to(task.device)
    optimiser = optimiser or torch.optim.Adam(trainable(tagger), settings.learning_rate)
    draw = batches_of or partial(shuffled, task.examples.sentences, settings.batch_size)
    steps_in_epoch = len(draw(Random(0)))
    epochs = max(settings.epochs, math.ceil(settings.min_steps / steps_in_epoch))
    check_every = steps_in_epoch * math.ceil(epochs / _MOST_CHECKS)
    steps = train(
        tagger,
        optimiser,
        lambda epoch: draw(Random(f"{task.seed} {epoch}")),
        Schedule(epochs, settings.warm_up, settings.decay, lambda p: clip(p, settings.clip)),
        seed=task.seed,
    )
    best, best_f1, stale = {}, 0.0, 0
    for done, _ in enumerate(steps, 1):
        task.progress("training steps", 1)
        if not task.dev or (done % check_every and done < epochs * steps_in_epoch):
            continue
        # Until the tagger finds anything, there is no best to keep and no reason to stop.
        if (f1 := sentence_f1(tagger, task.dev)) > best_f1:
            best_f1, stale = f1, 0
            best = {parameter: parameter.detach().clone() for parameter in trainable(tagger)}
        elif best and (stale := stale + 1) >= settings.patience and done >= settings.min_steps:
            break
        tagger.train()
    for parameter, value in best.items():
        parameter.data = value
    tagger.eval()


def trainable(module: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


def shuffled(sentences: Sequence[Sentence], size: int, random: Random) -> list[list[Sentence]]:
    order = random.sample(sentences, len(sentences))
    return [order[start : start + size] for start in range(0, len(order), size)]


def sentence_f1(tagger: Tagger, sentences: Sequence[Sentence]) -> float:
    tagger.eval()
    matched = total = 0
    for batch in shuffled(sentences, 64, Random(0)):
        for sentence, found in zip(batch, tagger.predict([s.words for s in batch]), strict=True):
            matched += len({mention[:3] for mention in found} & set(sentence.mentions))
            total += len(found) + len(sentence.mentions)
    return 2 * matched / max(total, 1)
