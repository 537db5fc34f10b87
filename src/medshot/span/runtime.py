"""ONNX Runtime, with its telemetry off."""

import os
from pathlib import Path

# The official builds report to Microsoft from the moment they load, unless this is set first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()


def open_graph(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A window for each core is faster than cores for a window.
    options.enable_mem_pattern = False  # It would keep a plan for every shape of window.
    options.log_severity_level = 4
    # Fused with the addition before it, layer normalisation is several times slower.
    return onnxruntime.InferenceSession(
        path.read_bytes(),
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],
    )
