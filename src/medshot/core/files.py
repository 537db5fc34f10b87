"""Outputs that appear whole or not at all, and never replace an input."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copymode
from tempfile import TemporaryDirectory

from medshot.core.errors import MedshotError


@contextmanager
def staged(target: Path, within: Path | None = None) -> Iterator[Path]:
    """Give a path to make a file or folder at, and move it to `target` if all goes well.

    The path is beside the target, or `within` a folder on the same disk.
    """
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".medshot-", dir=within or target.parent) as stage:
        draft = Path(stage, "new")
        yield draft
        if draft.is_file() and target.is_dir():
            raise MedshotError(f"{target}: is a folder; name a file")
        if target.exists():
            copymode(target, draft)  # A private file stays private.
        if draft.is_dir() and target.is_dir():
            target.rename(Path(stage, "old"))
        draft.replace(target)


def refuse_to_replace(inputs: Iterable[Path], target: Path) -> None:
    if not target.exists():
        return
    for path in filter(Path.exists, inputs):
        if path.samefile(target) or target.resolve() in path.resolve().parents:
            raise MedshotError(f"{target}: writing here would replace the input {path}")
