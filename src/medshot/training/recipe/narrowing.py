"""Take neurons out of an encoder's feed-forward layers, and let the others stand in for them."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from medshot.core.errors import MedshotError

_AT_A_TIME, _DAMPING = 64, 1e-3


def feed_forward_layers(encoder: Any) -> list[tuple[nn.Linear, nn.Linear]]:
    try:
        return [(layer.intermediate.dense, layer.output.dense) for layer in encoder.encoder.layer]
    except AttributeError:
        raise MedshotError("the encoder's layers must be laid out as BERT's are") from None


@torch.no_grad()
def narrow(encoder: Any, neurons: int, read_sample: Callable[[], object]) -> None:
    """Leave at most `neurons` in each layer. `read_sample` runs the encoder on typical text."""
    layers = feed_forward_layers(encoder)
    moments: dict[nn.Module, Tensor] = {}

    def record(down: nn.Module, inputs: tuple[Tensor]) -> None:
        activations = functional.pad(inputs[0].flatten(0, 1).float(), (0, 1), value=1)
        moments[down] = moments.get(down, 0) + (activations.T @ activations).double()

    hooks = [down.register_forward_pre_hook(record) for _, down in layers]
    read_sample()
    for hook in hooks:
        hook.remove()
    for up, down in layers:
        whole = torch.column_stack([down.weight, down.bias]).double()
        kept, refitted = _most_needed(whole, moments[down], neurons)
        up.weight.data, up.bias.data = up.weight[kept], up.bias[kept]
        down.weight.data, down.bias.data = refitted[:, :-1].float(), refitted[:, -1].float()


def _most_needed(weights: Tensor, moments: Tensor, neurons: int) -> tuple[Tensor, Tensor]:
    """Backward elimination in a least-squares fit of the layer's output (Hassibi and Stork 1993).

    The last column is the bias, which stays.
    """
    moments = moments + _DAMPING * moments.diag().mean() * torch.eye(len(moments))
    kept = torch.arange(len(moments))
    while True:
        inverse = moments[kept][:, kept].inverse()
        refitted = weights @ moments[:, kept] @ inverse
        if len(kept) <= neurons + 1:
            return kept[:-1], refitted
        missed = refitted.square().sum(0) / inverse.diag()
        missed[-1] = torch.inf
        kept = kept[missed.topk(max(neurons + 1, len(kept) - _AT_A_TIME)).indices.sort().values]
