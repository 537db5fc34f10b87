"""The training loop: seeded, and resumable from a checkpoint to the same result."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from medshot.core.errors import MedshotError
from medshot.core.files import staged


class Schedule(NamedTuple):
    epochs: int
    warm_up: float  # The share of steps over which the learning rates rise from zero.
    decay: bool  # Whether they then fall linearly to zero.
    clip: Callable[[Iterable[nn.Parameter]], object]

    def rate_at(self, progress: float) -> float:
        if progress < self.warm_up:
            return progress / self.warm_up
        return (1 - progress) / (1 - self.warm_up) if self.decay else 1


class Step(NamedTuple):
    progress: float  # From 0 to 1.
    loss: float


class Checkpoint:
    """The trained parameters, the optimiser's state and the next batch, as plain tensors.

    `settings` are whatever decides the result; a checkpoint made with others is refused.
    """

    def __init__(self, path: Path, settings: dict[str, Any], every_seconds: float = 120) -> None:
        self.path, self._settings = path, json.dumps(settings, sort_keys=True)
        self._every, self._saved_at = every_seconds, time.monotonic()

    def restore(self, model: nn.Module, optimiser: torch.optim.Optimizer) -> tuple[int, int]:
        if not self.path.exists():
            return 0, 0
        with safe_open(self.path, "pt") as file:
            if (found := file.metadata()["settings"]) != self._settings:
                raise MedshotError(f"{self.path}: made with other settings, {found}; remove it")
        tensors = load_file(self.path)
        for name, parameter in model.named_parameters():
            prefix = f"{name}/"
            state = {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
            if state:
                parameter.data.copy_(state.pop("value"))
                optimiser.state[parameter] = state
        epoch, batch = tensors["position"].tolist()
        return epoch, batch

    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._every

    def save(
        self, model: nn.Module, optimiser: torch.optim.Optimizer, position: tuple[int, int]
    ) -> None:
        tensors = {
            f"{name}/{key}": value
            for name, parameter in model.named_parameters()
            if parameter in optimiser.state
            for key, value in {"value": parameter.data, **optimiser.state[parameter]}.items()
        }
        with staged(self.path) as draft:
            tensors["position"] = torch.tensor(position)
            save_file(tensors, draft, {"settings": self._settings})
        self._saved_at = time.monotonic()


def train(
    model: nn.Module,
    optimiser: torch.optim.Optimizer,
    batches_of: Callable[[int], Sequence[Any]],
    schedule: Schedule,
    *,
    seed: int,
    checkpoint: Checkpoint | None = None,
) -> Iterator[Step]:
    """Train `model`, which returns the loss of a batch, on `batches_of(epoch)` for each epoch."""
    peaks = [group["lr"] for group in optimiser.param_groups]
    first_epoch, first_batch = checkpoint.restore(model, optimiser) if checkpoint else (0, 0)
    model.train()
    for epoch in range(first_epoch, schedule.epochs):
        batches = batches_of(epoch)
        for index in range(first_batch if epoch == first_epoch else 0, len(batches)):
            torch.manual_seed(hash((seed, epoch, index)))
            progress = (epoch + (index + 0.5) / len(batches)) / schedule.epochs
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * schedule.rate_at(progress)
            loss = model(batches[index])
            loss.backward()
            schedule.clip(model.parameters())
            optimiser.step()
            optimiser.zero_grad()
            if checkpoint and checkpoint.is_due():
                checkpoint.save(model, optimiser, (epoch, index + 1))
            yield Step(progress, loss.item())
    if checkpoint:
        checkpoint.save(model, optimiser, (schedule.epochs, 0))
    model.eval()
