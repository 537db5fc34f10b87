"""Write a model folder, with graphs generated from the PyTorch networks."""

import logging
import shutil
import warnings
from copy import deepcopy
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from safetensors.numpy import save_file
from torch import Tensor, nn
from torch.export import Dim
from transformers import AttentionInterface

from medshot.span import encoder
from medshot.span.encoder import Encoder
from medshot.span.features import N_FEATURES
from medshot.span.manifest import Manifest
from medshot.span.model import TEMPER, SpanModel, sloped
from medshot.training.network import SPAN_WIDTH, span_logits
from medshot.training.quantise import quantise, quantised_for_export
from medshot.training.weights import Weights


class _Scorer(nn.Module):
    """One window's logits and span vectors."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        embeddings: Tensor,
        word_of_piece: Tensor,
        traits: Tensor,
        first: Tensor,
        last: Tensor,
        labels: Tensor,
    ) -> tuple[Tensor, Tensor]:
        vectors = self.network(embeddings, word_of_piece, traits, first, last)
        return span_logits(vectors, labels), vectors


def export(weights: Weights, folder: Path, *, eight_bit: bool = True) -> None:
    """Write a pre-trained model, which finds labels by name too."""
    prepare = quantised_for_export if eight_bit else deepcopy
    with TemporaryDirectory() as name:
        parts = Path(name)
        _export_spans(weights, prepare(weights.spans), parts)
        sample = weights.table[None, :7]
        export_graph(prepare(weights.names), parts / encoder.NAMES_GRAPH, embeddings=(sample, 1))
        vectors = np.stack([vector.detach().numpy() for vector in weights.labels.values()])
        SpanModel(Manifest([*weights.labels]), Encoder(parts), sloped(vectors, TEMPER)).save(folder)


def new_encoder(weights: Weights) -> Encoder:
    """The run-time encoder of `weights`, in a folder that lives as long as it."""
    keeper = TemporaryDirectory(prefix="medshot-")
    _export_spans(weights, quantised_for_export(weights.spans), Path(keeper.name))
    return Encoder(Path(keeper.name), keeper)


def tuned_encoder(weights: Weights, original: Encoder) -> Encoder:
    """The same for weights that came from `original`. Refilling its graph saves an export."""
    keeper = TemporaryDirectory(prefix="medshot-")
    parts = Path(keeper.name)
    for name in set(encoder.FILES) - {encoder.SPANS_GRAPH}:
        shutil.copyfile(original.folder / name, parts / name)
    graph = onnx.load(original.folder / encoder.SPANS_GRAPH)
    stored = {tensor.name: tensor for tensor in graph.graph.initializer}
    network = _Scorer(quantised_for_export(weights.spans, dither=True))
    for name, tensor in network.state_dict().items():
        stored[name].CopyFrom(onnx.numpy_helper.from_array(tensor.numpy(), name))
    onnx.save(graph, parts / encoder.SPANS_GRAPH)
    return Encoder(parts, keeper)


def _fused_attention(
    _layer: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, **__: Any
) -> tuple[Tensor, None]:
    """One operator, with no mask: a graph reads a single window, which has no padding."""
    heads = query.shape[1]
    by_piece = (part.transpose(1, 2).flatten(2) for part in (query, key, value))
    return torch.onnx.ops.attention(*by_piece, q_num_heads=heads, kv_num_heads=heads)[0], None


def _export_spans(weights: Weights, network: Any, parts: Path) -> None:
    if network.encoder.config.model_type == "bert":  # Others may put more than padding in a mask.
        AttentionInterface.register("fused", _fused_attention)
        network.encoder.set_attn_implementation("fused")
    export_graph(
        _Scorer(network),
        parts / encoder.SPANS_GRAPH,
        embeddings=(weights.table[None, :7], 1),
        word_of_piece=(torch.tensor([[0, 1, 1, 2, 3, 3, 4]]), 1),
        traits=(torch.zeros(1, 5, N_FEATURES, dtype=torch.uint8), 1),
        first=(torch.tensor([1, 1, 2]), 0),
        last=(torch.tensor([1, 2, 3]), 0),
        labels=(torch.zeros(2, SPAN_WIDTH + 1), 0),
    )
    levels, scales = quantise(weights.table)
    merges = weights.featuriser.merges
    tables: dict[str, Any] = {
        "piece_levels": levels.numpy(),
        "piece_scales": scales.numpy(),
        "merged_pieces": np.fromiter(chain.from_iterable(merges), np.int32),
        "merge_lengths": np.fromiter(map(len, merges), np.uint8),
        "term_hashes": weights.featuriser.terms.hashes,
        "term_classes": weights.featuriser.terms.classes,
    }
    save_file(tables, parts / encoder.TABLES)
    weights.featuriser.tokenizer.save(str(parts / encoder.TOKENIZER), pretty=False)
    weights.spans.encoder.config.to_json_file(parts / encoder.ARCHITECTURE)


def export_graph(network: nn.Module, path: Path, **inputs: tuple[Tensor, int]) -> None:
    """Each input is a sample, and the axis along which its size varies."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # The exporter's notes on its own internals.
        program = torch.onnx.export(
            network.eval(),
            tuple(sample for sample, _ in inputs.values()),
            dynamic_shapes=[{axis: Dim.DYNAMIC} for _, axis in inputs.values()],
            opset_version=23,
            verbose=False,
        )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # They hold paths on the exporting machine.
    program.save(path, external_data=False)
