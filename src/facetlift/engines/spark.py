"""Spark and Databricks, where a frame is a DataFrame.

This keeps to the DataFrame API, which is all that Spark Connect allows: no SparkContext, RDD or cache.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from facetlift.engines.base import BATCH_ROWS, KEY, Engine, Frame, Transform

MIN_TASKS = 8


@dataclass(frozen=True)
class Spark(Engine):
    session: Any

    def collect(self, frame: Frame, columns: Sequence[str] = ("*",), where: str = "true") -> pa.Table:
        return frame.filter(where).select(*columns).toArrow()

    def stream(self, frame: Frame) -> pa.RecordBatchReader:
        """The driver can fetch a partition at a time only as rows, so each row carries a whole batch."""
        schema = frame.limit(0).toArrow().schema
        packed = frame.orderBy(KEY).mapInArrow(_pack, "batch binary").toLocalIterator()
        batches = (pa.ipc.open_stream(bytes(row.batch)).read_next_batch().cast(schema) for row in packed)
        return pa.RecordBatchReader.from_batches(schema, batches)

    def create(self, rows: pa.RecordBatchReader) -> Frame:
        return self.session.createDataFrame(rows.read_all(), _spark_schema(rows.schema))

    def append(self, created: Frame, rows: pa.Table) -> Frame:
        return created.union(self.create(rows.to_reader()))

    def exclude_experiments(self, frame: Frame, table_name: str) -> Frame:
        return frame.join(self.session.table(table_name), KEY, "left_anti")

    def transform(self, frame: Frame, transform: Transform, schema: pa.Schema) -> Frame:
        """On the executors."""
        # Without a stated number, Spark would merge these small partitions into one task.
        tasks = max(MIN_TASKS, frame.count() // BATCH_ROWS)
        by_experiment = frame.repartition(tasks, KEY).sortWithinPartitions(KEY)
        return by_experiment.mapInArrow(transform, _spark_schema(schema))


def _pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        yield pa.record_batch({"batch": [sink.getvalue().to_pybytes()]})


def _spark_schema(schema: pa.Schema) -> Any:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema, prefer_timestamp_ntz=True)
