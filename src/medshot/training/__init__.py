"""What trains with PyTorch: the loop, the trainable span model, its export and its recipe."""

import os

from medshot.core.errors import require_extra

MODULES = ("faker", "onnxscript", "pydantic", "torch", "transformers")
require_extra("train", *MODULES)

# A download that was asked for is the only thing that the hub should hear of.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
