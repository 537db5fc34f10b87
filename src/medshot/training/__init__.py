"""What trains with PyTorch: the loop, the trainable span model, its export and its recipe."""

import os

from medshot.core.extras import require_extra

require_extra("train")

# A download that was asked for is the only thing that the hub should hear of.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
