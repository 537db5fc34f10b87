"""The public corpora: their pinned files, found in a folder or downloaded on request."""

import gzip
import json
import tarfile
from hashlib import sha256
from importlib.resources import files
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

from medshot.core.errors import MedshotError
from medshot.core.files import staged
from medshot.study.conversions import CONVERSIONS
from medshot.study.splits import Split

GITHUB = "https://raw.githubusercontent.com"
CATALOGUE = json.loads(files(__package__).joinpath("catalogue.json").read_text("utf-8"))
_LARGEST_FILE = 50_000_000


def public_corpus(name: str, folder: Path, download_from: str | None = None) -> Split:
    """Read the corpus from `folder/name`. Its missing files are fetched, given an address."""
    entry, texts = CATALOGUE[name], {}
    for path, checksum in entry["files"].items():
        local = folder / name / PurePosixPath(path).name
        if (content := _local_copy(local)) is not None:
            _check(content, checksum, str(local))
        elif download_from:
            content = _download(f"{download_from}/{entry['commit']}/{path}", checksum, local)
        else:
            raise MedshotError(f"{local}: not found; pass --download, or --data with its folder")
        texts[local.name] = content.decode()
    return CONVERSIONS[name](texts)


def _local_copy(path: Path) -> bytes | None:
    """The file itself, its gzipped copy, or its namesake in a tar archive beside it."""
    if path.is_file():
        return path.read_bytes()
    if (zipped := Path(f"{path}.gz")).is_file():
        return gzip.decompress(zipped.read_bytes())
    for archive in path.parent.glob("*.tar.gz"):
        with tarfile.open(archive) as members:
            for member in members:
                if PurePosixPath(member.name).name == path.name and (
                    file := members.extractfile(member)
                ):
                    return file.read()
    return None


def _download(address: str, checksum: str, path: Path) -> bytes:
    try:
        with urlopen(address, timeout=60) as response:
            content: bytes = response.read(_LARGEST_FILE)
    except OSError as error:
        raise MedshotError(f"{address}: {error}") from None
    _check(content, checksum, address)
    with staged(path) as draft:
        draft.write_bytes(content)
    return content


def _check(content: bytes, checksum: str, place: str) -> None:
    if sha256(content).hexdigest() != checksum:
        raise MedshotError(f"{place}: not the pinned file, as its SHA-256 differs")
