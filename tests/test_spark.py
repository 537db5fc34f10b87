import sys

import pytest
from pyspark.sql import SparkSession

import medshot.spark
from medshot import MedshotError
from medshot.formats.records import span_record


@pytest.fixture(scope="module")
def spark(java):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = SparkSession.builder.master("local-cluster[2,1,1024]")
        with builder.config("spark.ui.enabled", False).getOrCreate() as session:
            yield session


def test_separate_executors_give_what_one_process_does(spark, learned):
    texts = [None, "", *(f"😷 Gave {n} doses of digoxin for heart failure." for n in range(20))]
    frame = spark.createDataFrame(list(enumerate(texts)), "id int, note string").repartition(4)
    rows = sorted(medshot.spark.tag(frame, learned, text_column="note").collect())
    assert [row.note for row in rows] == texts
    assert rows[0].spans is None
    wanted = [list(map(span_record, note.spans)) for note in learned.tag_many(texts[1:])]
    assert [[span.asDict() for span in row.spans] for row in rows[1:]] == wanted
    assert all(wanted[1:])
    with pytest.raises(MedshotError, match="does not hold strings"):
        medshot.spark.tag(frame, learned, text_column="id")
