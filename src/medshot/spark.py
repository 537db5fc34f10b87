"""Tag a Spark DataFrame."""

import atexit
import os
import shutil
from functools import lru_cache
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import medshot
from medshot.core.errors import MedshotError
from medshot.core.extras import require_extra
from medshot.core.model import Model
from medshot.formats.records import span_record

if TYPE_CHECKING:
    from pandas import Series
    from pyspark.sql import DataFrame

_SPANS = "array<struct<start:int,end:int,label:string,text:string,score:double>>"
_sent: WeakKeyDictionary[Model, dict[str, str]] = WeakKeyDictionary()  # By application.


def tag(
    frame: "DataFrame",
    model: Model | str | os.PathLike[str] | None = None,
    *,
    text_column: str = "text",
    output_column: str = "spans",
) -> "DataFrame":
    """The frame with a column of spans. `model` is one, its folder, or the bundled one.

    Spark sends the model to the executors, and each worker loads it once. Null text gives null.
    """
    require_extra("spark")
    from pyspark.sql.pandas.functions import pandas_udf
    from pyspark.sql.types import StringType

    if not isinstance(frame.select(frame[text_column]).schema[0].dataType, StringType):
        raise MedshotError(f"the column {text_column} does not hold strings")
    if output_column.lower() in map(str.lower, frame.columns):
        raise MedshotError(f"there is already a column {output_column}; name another output_column")
    name = _send(
        model if isinstance(model, Model) else medshot.load(model), frame.sparkSession.sparkContext
    )
    spans = pandas_udf(lambda texts: _spans(name, texts), _SPANS)  # type: ignore[call-overload]
    return frame.withColumn(output_column, spans(frame[text_column]))


def _send(model: Model, context: Any) -> str:
    names = _sent.setdefault(model, {})
    if context.applicationId not in names:
        folder = Path(mkdtemp(prefix="medshot-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)  # Spark serves it from here.
        model.save(folder / "model")
        archive = shutil.make_archive(str(folder / folder.name), "zip", folder / "model")
        context.addArchive(f"{Path(archive).as_uri()}#{folder.name}")
        names[context.applicationId] = folder.name
    return names[context.applicationId]


@lru_cache(maxsize=2)
def _loaded(name: str) -> Model:
    from pyspark import SparkFiles

    return medshot.load(SparkFiles.get(name))


def _spans(name: str, column: "Series") -> "Series":
    from pandas import Series
    from pyspark import TaskContext

    task = TaskContext.get()
    texts = [text if isinstance(text, str) else None for text in column]
    jobs = task.cpus() if task else 1
    tagged = _loaded(name).tag_many((text for text in texts if text is not None), jobs=jobs)
    rows = [None if t is None else list(map(span_record, next(tagged).spans or ())) for t in texts]
    return Series(rows, dtype=object)
