"""What trains with PyTorch: the loop, the trainable span model, its export and its recipe."""

import os
from importlib.util import find_spec

if not all(map(find_spec, ["faker", "onnxscript", "pydantic", "torch", "transformers"])):
    raise ModuleNotFoundError(
        "this needs Medshot's `train` extra: run `pip install '.[train]'` in its checkout"
    )

# A download that was asked for is the only thing that the hub should hear of.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
