"""The `medshot` command, put together."""

from importlib.metadata import version
from typing import Annotated

import typer

from medshot.cli import corpora, demo, learning, research, scoring, serving, tagging
from medshot.cli.messages import LIST_PLACES, plain_errors

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(demo.demo, tagging.tag, learning.learn, scoring.evaluate),
    *(serving.review, serving.serve, learning.distil),
    *(corpora.convert, corpora.inspect, corpora.sample, research.methods, research.compare),
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"medshot {version('medshot')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
    verbose: Annotated[
        bool, typer.Option("-v", "--verbose", help="List every place that a warning is about.")
    ] = False,
) -> None:
    """Find entities in medical text, from a few examples or none. No note leaves this machine."""
    LIST_PLACES.set(verbose)


def main() -> None:
    with plain_errors():
        app(prog_name="medshot")
