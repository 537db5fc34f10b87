"""Build a model like the bundled one."""

import time
from pathlib import Path
from typing import Annotated

import torch
import typer
from typer import Argument, Option

import medshot
from medshot.cli.messages import plain_errors, say
from medshot.core.model import is_model_folder, refuse_other_contents
from medshot.span.model import open_span_model
from medshot.span.terms import CLASSES, TermList
from medshot.training.export import export
from medshot.training.loop import Checkpoint
from medshot.training.recipe.mixture import Mixture
from medshot.training.recipe.objective import Objective
from medshot.training.recipe.pretrain import pretrain
from medshot.training.weights import Weights

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command()
def build(
    corpora: Annotated[Path, Argument(help="The folder with pretrain/ and vocabularies/.")],
    output: Annotated[Path, Option("-o", "--output", help="The model folder to make.")],
    evaluation: Annotated[
        list[Path], Option(help="Notes that must stay out of training. May be repeated.")
    ],
    encoder: Annotated[
        str, Option(help="A BERT-style encoder's hub name or folder, or a Medshot model folder.")
    ] = "sentence-transformers/all-MiniLM-L6-v2",
    epochs: Annotated[int, Option(min=1)] = 6,
    seed: Annotated[int, Option(min=0)] = 0,
    full_precision: Annotated[
        Path | None, Option(help="Also make this folder, with 32-bit weights, to compare with.")
    ] = None,
) -> None:
    """Pre-train a span model. If it is stopped, the same command goes on from its checkpoint."""
    for folder in filter(None, [output, full_precision]):
        refuse_other_contents(folder)
    texts = [note.text for path in evaluation for note in medshot.stream(path, annotations=False)]
    mixture = Mixture.read(corpora, texts)
    for name, documents in mixture.corpora.items():
        dropped = mixture.left_out[name]
        say(f"{name}: {len(documents):,} documents, and {dropped} left out for evaluation text")

    torch.manual_seed(seed)
    if is_model_folder(Path(encoder)):
        weights = Weights.from_model(open_span_model(Path(encoder)))
    else:
        terms = TermList.build({name: mixture.terms[name] for name in CLASSES})
        weights = Weights.from_encoder(encoder, terms)
    objective = Objective(weights, mixture.kinds)

    settings = {"encoder": encoder, "epochs": epochs, "seed": seed, "data": mixture.fingerprint()}
    checkpoint = Checkpoint(Path(f"{output.resolve()}.checkpoint"), settings)
    started, losses = time.monotonic(), []
    for step in pretrain(objective, mixture, epochs=epochs, seed=seed, checkpoint=checkpoint):
        losses.append(step.loss)
        if len(losses) % 200 == 0:
            minutes = (time.monotonic() - started) / 60
            say(f"{step.progress:.0%} after {minutes:.0f} min, loss {sum(losses[-200:]) / 200:.3f}")

    trained = objective.trained()
    export(trained, output)
    if full_precision:
        export(trained, full_precision, eight_bit=False)
    say(f"Saved to {output}. {checkpoint.path} is no longer needed.")


if __name__ == "__main__":
    with plain_errors():
        app(prog_name="python -m medshot.training.recipe")
