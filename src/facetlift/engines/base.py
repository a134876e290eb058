"""What an engine must do, and the Arrow batches that all of them share."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

# No engine is a dependency of the library, so their types cannot be named here.
type Frame = Any
type Transform = Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]]

KEY = "experiment_id"
BATCH_ROWS = 20_000
SPOOL_BYTES = 64 * 2**20


class Engine(ABC):
    """Moves rows between one kind of warehouse and Arrow. A frame is what `dbt.ref()` gives there."""

    @abstractmethod
    def collect(self, frame: Frame, columns: Sequence[str] = ("*",), where: str = "true") -> pa.Table:
        """The chosen rows and columns, all at once."""

    @abstractmethod
    def stream(self, frame: Frame) -> pa.RecordBatchReader:
        """All rows, sorted by experiment, a batch at a time."""

    @abstractmethod
    def create(self, rows: pa.RecordBatchReader) -> Frame:
        """A frame of these rows, for a model to return."""

    @abstractmethod
    def append(self, created: Frame, rows: pa.Table) -> Frame:
        """Return a frame made here, followed by `rows`, which have its columns."""

    @abstractmethod
    def exclude_experiments(self, frame: Frame, table_name: str) -> Frame:
        """Return the frame without the experiments that the table `table_name` lists."""

    def transform(self, frame: Frame, transform: Transform, schema: pa.Schema) -> Frame:
        """The frame that `transform` makes of batches in which each experiment's rows are adjacent."""
        return self.create(_spool(transform(self.stream(frame)), schema))

    def write_parquet(self, frame: Frame, path: Path) -> None:
        """In sorted row groups, so that one experiment can be read without the rest."""
        rows = self.stream(frame)
        with pq.ParquetWriter(path, rows.schema) as writer:
            for batch in rows:
                writer.write_batch(batch, BATCH_ROWS)


def _spool(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pa.RecordBatchReader:
    """The batches again, to be read once. They wait on disk if they are many.

    A connection cannot write while it streams a result, so all are computed before any is stored.
    """
    spool = tempfile.SpooledTemporaryFile(SPOOL_BYTES)  # noqa: SIM115 (the reader outlives this call)
    with pa.ipc.new_stream(spool, schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        for batch in batches:
            writer.write_batch(batch)
    spool.seek(0)
    return pa.ipc.open_stream(spool)
