"""8-bit weights, with a scale for each row."""

from collections.abc import Mapping
from copy import deepcopy

import torch
from torch import Tensor, nn

# On x86 without 8-bit dot-product instructions, two products of 255 and a weight must fit 16 bits.
_LARGEST_WEIGHT = 64


def quantise(matrix: Tensor, largest: int = 127, dither: bool = False) -> tuple[Tensor, Tensor]:
    """With `dither`, rounding is right on average. Weights that started on their levels need it:
    rounding to the nearest would undo every change of less than half a level."""
    scales = matrix.abs().amax(1).clamp(min=1e-12) / largest
    levels = matrix / scales[:, None] + (torch.rand_like(matrix) - 0.5 if dither else 0)
    return levels.round().clamp(-largest, largest).to(torch.int8), scales


def dequantise(levels: Tensor, scales: Tensor) -> Tensor:
    return levels * scales[:, None]


class _ExportedLinear(nn.Module):
    """Stands for ONNX Runtime's 8-bit product. Its weights keep their names in the graph."""

    levels: Tensor
    scales: Tensor

    def __init__(self, linear: nn.Linear, dither: bool) -> None:
        super().__init__()
        levels, scales = quantise(linear.weight.detach(), _LARGEST_WEIGHT, dither)
        self.register_buffer("levels", levels.T.contiguous())
        self.register_buffer("scales", scales)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            [inputs, self.levels, self.scales, None, self.bias],
            dtype=inputs.dtype,
            shape=[*inputs.shape[:-1], len(self.scales)],
            version=1,
        )


def quantised_for_export(network: nn.Module, dither: bool = False) -> nn.Module:
    network = deepcopy(network)
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear):
            network.set_submodule(name, _ExportedLinear(module, dither))
    return network


def dequantised_state(exported: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The exported tensors, with a `weight` for each pair of `levels` and `scales`."""
    layers = [name.removesuffix("levels") for name in exported if name.endswith(".levels")]
    return dict(exported) | {
        f"{layer}weight": dequantise(exported[f"{layer}levels"].T, exported[f"{layer}scales"])
        for layer in layers
    }
