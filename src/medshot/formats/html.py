"""A self-contained page of highlighted notes."""

from collections.abc import Iterable, Iterator
from html import escape

from medshot.core.document import Document, name_of
from medshot.core.highlight import Palette, html_fragment
from medshot.core.remarks import Remarks

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Medshot</title>
<style>
body { font: 16px system-ui, sans-serif; color: #1c2430; background: #f4f6f8; margin: 1.5rem }
article { max-width: 56rem; margin: 1rem auto; padding: 1rem 1.4rem; background: #fff;
  border: 1px solid #dde2e8; border-radius: 8px }
h2 { margin: 0 0 .4rem; font-size: .8rem; color: #5b6675 }
</style>
"""


def write(documents: Iterable[Document], remarks: Remarks) -> Iterator[str]:
    palette = Palette()
    yield _HEAD
    for position, document in enumerate(documents):
        name = escape(name_of(document, position))
        yield f"<article><h2>{name}</h2>{html_fragment(document, palette)}</article>\n"
    yield "</html>\n"
