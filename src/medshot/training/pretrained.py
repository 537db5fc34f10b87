"""Published encoders, and the hardware that they run on."""

from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from medshot.core.errors import MedshotError

# On a CPU, plain attention trains half as fast again as the fused kind.
_ATTENTION: dict[str, Any] = {"attn_implementation": "eager"}


def fetch_encoder(name: str, **settings: Any) -> tuple[Any, Tokenizer]:
    """An encoder without its head, by hub name or folder. Pickled weights are never read."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True).backend_tokenizer
        model = AutoModel.from_pretrained(
            name, use_safetensors=True, dtype=torch.float32, **_ATTENTION, **settings
        )
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise MedshotError(f"cannot load the encoder {name} (safetensors only): {cause}") from None
    model.pooler = None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return model, tokenizer


def blank_encoder(folder: Path, **settings: Any) -> Any:
    """The architecture in a folder's config.json, ready for weights to be loaded into it."""
    model = AutoModel.from_config(AutoConfig.from_pretrained(folder, **settings), **_ATTENTION)
    model.pooler = None
    return model


def find_device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError):
        raise MedshotError(f"PyTorch has no device {name} here; try cpu, cuda or mps") from None


def bfloat16_if_native(device: torch.device) -> torch.autocast:
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(False))
    return torch.autocast("cpu", torch.bfloat16, torch.cpu._is_avx512_bf16_supported())
