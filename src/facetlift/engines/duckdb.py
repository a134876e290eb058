"""DuckDB, where a frame is a relation and the session a connection."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from facetlift.engines import base
from facetlift.engines.base import KEY, Engine, Frame


@dataclass(frozen=True)
class DuckDB(Engine):
    connection: Any

    def collect(self, frame: Frame, columns: Sequence[str] = ("*",), where: str = "true") -> pa.Table:
        return frame.filter(where).select(*columns).to_arrow_table()

    def stream(self, frame: Frame) -> pa.RecordBatchReader:
        return frame.order(KEY).to_arrow_reader(base.BATCH_ROWS)

    def create(self, rows: pa.RecordBatchReader) -> Frame:
        return self.connection.from_arrow(rows)

    def append(self, created: Frame, rows: pa.Table) -> Frame:
        return created.union(self.connection.from_arrow(rows))

    def exclude_experiments(self, frame: Frame, table_name: str) -> Frame:
        return frame.filter(f"{KEY} not in (select {KEY} from {table_name})")

    def write_parquet(self, frame: Frame, path: Path) -> None:
        frame.order(KEY).to_parquet(str(path), row_group_size=base.BATCH_ROWS)
