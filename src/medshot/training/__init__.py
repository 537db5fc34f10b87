"""Everything that needs PyTorch: the trainable span model, its export and its recipe."""

from importlib.util import find_spec

if not all(map(find_spec, ["faker", "onnxscript", "torch", "transformers"])):
    raise ModuleNotFoundError(
        "Training needs Medshot's `train` extra: run `pip install '.[train]'` in its checkout."
    )
