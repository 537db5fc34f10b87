"""Parquet, read and written in batches. What is written has a row for each note."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import IO, Any

from medshot.core.document import Document, name_of
from medshot.core.errors import MedshotError
from medshot.core.remarks import Remarks
from medshot.formats.losses import COLUMNS_FROM
from medshot.formats.notes import Note
from medshot.formats.records import other_fields, span_record
from medshot.formats.sheets import read_rows
from medshot.formats.source import Source
from medshot.formats.token_lists import TAGS
from medshot.formats.values import key_of, to_json

_BATCH_ROWS, _BATCH_CHARACTERS = 256, 8_000_000
_SPAN_FIELDS = ("start", "end", "label", "text", "score", "fragments")


def read(source: Source) -> Iterator[Note]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    def rows() -> Iterator[tuple[str, list[Any]]]:
        try:
            is_plain = isinstance(source.file, io.BufferedReader) and source.file.seekable()
            file = source.file if is_plain else io.BytesIO(source.file.read())
            table = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = source.options.tag_names or _tag_names(table.schema_arrow.metadata)
            source.options = replace(source.options, tag_names=names)
            yield "the header", table.schema_arrow.names
            total = table.metadata.num_rows
            batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
            columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
            for number, row in enumerate((r for c in columns for r in zip(*c, strict=True)), 1):
                source.share = number / total
                yield f"row {number}", list(row)
        except (pyarrow.ArrowException, OSError, UnicodeError):
            raise source.error("not Parquet, or damaged") from None

    return read_rows(rows(), source, typed=True)


def _tag_names(metadata: Any) -> list[str]:
    """Hugging Face's files name their numbered tags."""
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        tags = features[key_of(features, *TAGS)]
        return list(map(str, tags["feature"]["names"]))
    return []


def write(documents: Iterable[Document], file: IO[bytes], remarks: Remarks) -> None:
    import pyarrow as arrow
    from pyarrow.parquet import ParquetWriter

    rows = (_row(document, position) for position, document in enumerate(documents))
    batch = list(islice(rows, COLUMNS_FROM))
    number, text = arrow.int64(), arrow.string()
    kinds = (number, number, text, text, arrow.float64(), arrow.list_(arrow.list_(number)))
    span = arrow.struct(zip(_SPAN_FIELDS, kinds, strict=True))
    types = {"id": text, "text": text, "spans": arrow.list_(span)}
    for key in dict.fromkeys(key for row in batch for key in row if key not in types):
        types[key] = _type_of([row.get(key) for row in batch])
    with ParquetWriter(file, arrow.schema(types), compression="zstd") as writer:
        while batch:
            for key in (key for row in batch for key in row.keys() - types.keys()):
                remarks.add("value", "left out, as the first notes have no such field", key)
            columns = {key: _column(batch, key, kind) for key, kind in types.items()}
            writer.write_table(arrow.table(columns))
            batch = list(_up_to_a_batch(rows))


def _up_to_a_batch(rows: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    size = 0
    for row in islice(rows, 4 * COLUMNS_FROM):
        yield row
        if (size := size + len(row["text"])) > _BATCH_CHARACTERS:
            return


def _row(document: Document, position: int) -> dict[str, Any]:
    name = name_of(document, position)
    spans = None if document.spans is None else list(map(span_record, document.spans))
    row = {"id": name, "text": document.text, "spans": spans}
    return row | other_fields(document, row)


def _type_of(values: list[Any]) -> Any:
    """Text, unless the values are all of one simple type."""
    import pyarrow as arrow

    with suppress(arrow.ArrowException, OverflowError):
        kind = arrow.array(values).type
        if not (arrow.types.is_nested(kind) or arrow.types.is_null(kind)):
            return arrow.decimal128(38, kind.scale) if arrow.types.is_decimal128(kind) else kind
    return arrow.string()


def _column(rows: list[dict[str, Any]], key: str, kind: Any) -> Any:
    import pyarrow as arrow

    values = [row.get(key) for row in rows]
    if key == "spans":
        return arrow.array(values, kind)
    if kind == arrow.string():
        return arrow.array([_as_text(value) for value in values], kind)
    try:
        return arrow.array(values).cast(kind)
    except (arrow.ArrowException, OverflowError):
        raise MedshotError(
            f"the field {key} changes its type after the first {COLUMNS_FROM:,} notes, which "
            "Parquet cannot hold; write JSON Lines"
        ) from None


def _as_text(value: Any) -> str | None:
    return (
        to_json(value) if isinstance(value, list | dict) else None if value is None else str(value)
    )
