"""A span model in PyTorch: new from a published encoder, or restored from a model folder."""

from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from medshot.span.encoder import NAMES_GRAPH, SPANS_GRAPH
from medshot.span.features import Featuriser
from medshot.span.model import TEMPER, SpanModel, sloped
from medshot.span.terms import TermList
from medshot.training.network import NameNetwork, SpanNetwork
from medshot.training.pretrained import blank_encoder, fetch_encoder
from medshot.training.quantise import dequantise, dequantised_state, quantise

# Dropout would cost a fifth of the time on a CPU, and varying the text regularises instead.
_NO_DROPOUT = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0}


@dataclass(frozen=True)
class Weights:
    featuriser: Featuriser
    table: Tensor  # The pieces' embeddings: frozen, and shared by the two networks.
    spans: SpanNetwork
    names: NameNetwork
    labels: dict[str, Tensor] = field(default_factory=dict)

    @classmethod
    def from_encoder(cls, name: str, terms: TermList) -> "Weights":
        """Start from a BERT-style encoder, given by its hub name or its folder."""
        encoder, tokenizer = fetch_encoder(name, **_NO_DROPOUT)
        # Rounded now, so that training sees the table that tagging will use.
        table = dequantise(*quantise(encoder.get_input_embeddings().weight.detach()))
        return cls(Featuriser(tokenizer, terms), table, *_networks(encoder))

    @classmethod
    def from_model(cls, model: SpanModel) -> "Weights":
        """Start from an 8-bit model's own weights, dequantised."""
        folder, featuriser = model.encoder.folder, model.encoder.featuriser
        spans, names = _networks(blank_encoder(folder, **_NO_DROPOUT))
        _restore(spans, folder / SPANS_GRAPH)
        _restore(names, folder / NAMES_GRAPH)
        table = model.encoder.embeddings(slice(None))
        vectors = zip(
            model.manifest.labels, torch.tensor(sloped(model.vectors, 1 / TEMPER)), strict=True
        )
        labels = {label: vector for label, vector in vectors if label}
        return cls(featuriser, torch.from_numpy(table), spans, names, labels)


def _networks(encoder: Any) -> tuple[SpanNetwork, NameNetwork]:
    """Both networks are given embeddings, so neither keeps a piece table."""
    encoder.set_input_embeddings(None)
    return SpanNetwork(encoder), NameNetwork(deepcopy(encoder))


def _restore(network: nn.Module, graph: Path) -> None:
    state = dequantised_state(
        {
            tensor.name.removeprefix("network."): torch.tensor(numpy_helper.to_array(tensor))
            for tensor in onnx.load(graph).graph.initializer
        }
    )
    for name, tensor in network.state_dict(keep_vars=True).items():
        tensor.data = state[name].contiguous()  # A narrowed layer takes its size from the graph.
