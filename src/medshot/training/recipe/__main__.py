"""Build a model like the bundled one."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import torch
import typer
from typer import Argument, Option

import medshot
from medshot.cli.messages import plain_errors, say
from medshot.core.errors import MedshotError
from medshot.core.model import is_model_folder, refuse_other_contents
from medshot.span.model import open_span_model
from medshot.span.terms import CLASSES, TermList
from medshot.training.export import export
from medshot.training.loop import Checkpoint, Step
from medshot.training.recipe.mixture import Mixture
from medshot.training.recipe.narrowing import feed_forward_layers
from medshot.training.recipe.objective import Objective
from medshot.training.recipe.partner import Partner
from medshot.training.recipe.pretrain import draw_back, pretrain
from medshot.training.recipe.shrink import Shrinking
from medshot.training.weights import Weights

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command()
def build(
    corpora: Annotated[Path, Argument(help="The folder with pretrain/, text/ and vocabularies/.")],
    output: Annotated[Path, Option("-o", "--output", help="The model folder to make.")],
    evaluation: Annotated[
        list[Path], Option(help="Notes that must stay out of training. May be repeated.")
    ],
    encoder: Annotated[
        str, Option(help="A BERT-style encoder's hub name or folder, or a Medshot model folder.")
    ] = "sentence-transformers/all-MiniLM-L6-v2",
    partner: Annotated[
        str, Option(help="A second encoder with the same word pieces, which helps to teach.")
    ] = "intfloat/e5-small-v2",
    epochs: Annotated[int, Option(min=1, help="Of the first stage.")] = 6,
    seed: Annotated[int, Option(min=0)] = 0,
    full_precision: Annotated[
        Path | None, Option(help="Also make this folder, with 32-bit weights, to compare with.")
    ] = None,
) -> None:
    """Pre-train a span model. If it is stopped, the same command goes on from where it was."""
    for folder in filter(None, [output, full_precision]):
        refuse_other_contents(folder)
    texts = [note.text for path in evaluation for note in medshot.stream(path, annotations=False)]
    mixture = Mixture.read(corpora, texts)
    for name, documents in mixture.corpora.items():
        dropped = mixture.left_out[name]
        say(f"{name}: {len(documents):,} documents, and {dropped} left out for evaluation text")

    folder = Path(f"{output.resolve()}.checkpoints")
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"encoders": [encoder, partner], "epochs": epochs, "seed": seed}
    settings["data"] = mixture.fingerprint()

    def stage(name: str, run: Callable[[Checkpoint], Iterator[Step]]) -> None:
        _report(name, run(Checkpoint(folder / name, settings)))

    def pretrained(weights: Weights) -> Weights:
        objective = Objective(weights, mixture.kinds)
        stage("pre-training", partial(pretrain, objective, mixture, epochs, seed))
        return objective.trained()

    torch.manual_seed(seed)
    if is_model_folder(Path(encoder)):
        trained = pretrained(Weights.from_model(open_span_model(Path(encoder))))
    else:
        first, second = _published(encoder, partner, mixture)
        lead = pretrained(first)
        pairing = Partner(lead, second, mixture, seed)
        stage("partner", pairing.run)
        draw_back(lead)
        shrinking = Shrinking([lead, pairing.weights], mixture, seed)
        stage("shrinking", shrinking.run)
        refit = Objective(shrinking.trained(), mixture.kinds).requires_grad_(False)
        refit.defaults.requires_grad_(True)
        stage("default labels", partial(pretrain, refit, mixture, 1, seed))
        trained = refit.trained()
    export(trained, output)
    if full_precision:
        export(trained, full_precision, eight_bit=False)
    say(f"Saved to {output}. {folder} is no longer needed.")


def _published(encoder: str, partner: str, mixture: Mixture) -> tuple[Weights, Weights]:
    """Both encoders, checked for what the later stages need before hours go into the first."""
    terms = TermList.build({name: mixture.terms[name] for name in CLASSES})
    first, second = (Weights.from_encoder(name, terms) for name in (encoder, partner))
    feed_forward_layers(first.spans.encoder)
    if first.featuriser.tokenizer.get_vocab() != second.featuriser.tokenizer.get_vocab():
        raise MedshotError(f"the partner {partner} must have the same word pieces as {encoder}")
    return first, second


def _report(stage: str, steps: Iterator[Step]) -> None:
    started, losses = time.monotonic(), []
    for step in steps:
        losses.append(step.loss)
        if len(losses) % 200 == 0:
            minutes, loss = (time.monotonic() - started) / 60, sum(losses[-200:]) / 200
            say(f"{stage}: {step.progress:.0%} after {minutes:.0f} min, loss {loss:.3f}")


if __name__ == "__main__":
    with plain_errors():
        app(prog_name="python -m medshot.training.recipe")
