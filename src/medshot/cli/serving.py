"""The commands that start a server."""

import os
import secrets
import sys
import webbrowser
from html import escape
from pathlib import Path
from random import Random
from threading import Thread
from typing import Annotated

from typer import Argument, Option

import medshot
from medshot.cli import options
from medshot.cli.reading import Reading, reads
from medshot.core.files import refuse_to_replace
from medshot.core.labels import label_list

Host = Annotated[str, Option(metavar="ADDRESS", help="The interface to listen on.")]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free one.")]


@reads
def review(
    reading: Reading,
    texts: Annotated[Path, Argument(metavar="TEXTS", help="The notes to draw passages from.")],
    project: Annotated[Path, Option(metavar="DIR", help="Where the decisions are kept.")],
    labels: Annotated[
        str | None, Option(metavar="LIST", help='As in "drug,adverse event".')
    ] = None,
    model: options.ModelFolder = None,
    host: Host = "127.0.0.1",
    port: Port = 0,
    browser: Annotated[bool, Option(help="Open the page, when run in a terminal.")] = True,
    seed: options.Seed = 0,
) -> None:
    """Correct passages in your browser, while the model learns.

    The same command goes on with the project. Its folder is input to learn, convert and evaluate.
    """
    from medshot.review.passages import dealt, pool_of
    from medshot.review.session import Session, open_project
    from medshot.web.review import review_app
    from medshot.web.running import listen, run

    refuse_to_replace([texts], project)
    listener, address = listen(host, port)
    notes = pool_of(medshot.stream(texts, **reading, annotations=False))
    opened = open_project(project, [] if labels is None else label_list(labels), model)
    token = secrets.token_urlsafe(24)
    with Session(*opened, dealt(notes, Random(seed))) as session:
        print(f"Review at {address}/?token={token}")
        print(f"Every decision is saved in {project}. Ctrl-C stops.", flush=True)
        if browser and sys.stdout.isatty():
            _open_privately(f"{address}/?token={token}", project / "open.html")
        run(review_app(session, host, token), listener)


def _open_privately(address: str, page: Path) -> None:
    """Through a file, since other users can read a browser's command line."""
    page.touch(0o600)
    page.write_text(f'<meta http-equiv="refresh" content="0; url={escape(address)}">', "utf-8")
    Thread(target=webbrowser.open, args=[page.resolve().as_uri()], daemon=True).start()


def serve(
    model: options.ModelFolder = None,
    labels: options.Labels = None,
    describe: options.Descriptions = None,
    threshold: options.Threshold = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    jobs: options.Jobs = None,
    device: options.Device = "cpu",
) -> None:
    """Tag over HTTP, for your own programs or for Label Studio.

    Any interface but loopback needs a token: that in MEDSHOT_TOKEN, or else a new one.
    """
    from medshot.web.guards import is_loopback
    from medshot.web.running import listen, run
    from medshot.web.tagging import tagging_app

    listener, address = listen(host, port)
    descriptions = options.descriptions(describe)
    extractor = medshot.load(
        model, labels=labels, descriptions=descriptions, threshold=threshold, device=device
    )
    token = os.environ.get("MEDSHOT_TOKEN") or None
    query = ""
    if not token and not is_loopback(host):
        query = f"?token={(token := secrets.token_urlsafe(24))}"
    print(f"Serving at {address}/tag{query}")
    print(f"The API is described at {address}/docs. Ctrl-C stops.", flush=True)
    run(tagging_app(extractor, host, token, jobs), listener)
