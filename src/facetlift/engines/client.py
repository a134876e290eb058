"""Warehouses whose Python models run in dbt's process, over the connection that dbt has open.

There `dbt.ref()` gives a table's name, the session is the engine, and a model returns Arrow batches.
"""

import itertools
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any, ClassVar

import pyarrow as pa
from pyarrow import csv

from facetlift.engines.base import KEY, Engine, Frame

TIMESTAMP = pa.timestamp("us")


@dataclass(frozen=True)
class Client(Engine):
    """`connection` is the vendor's own: the handle of dbt's connection for this thread."""

    connection: Any
    type_names: ClassVar[Mapping[pa.DataType, str]]

    @abstractmethod
    def read(self, query: str) -> pa.RecordBatchReader:
        """The query's rows, with lower-case column names, in memory that does not grow with them."""

    @abstractmethod
    def store(self, rows: pa.RecordBatchReader, table: Any) -> int:
        """Create the dbt relation `table` by the warehouse's bulk load, and return its number of rows."""

    def run_model(self, compiled_code: str, table: Any) -> int:
        """Run a compiled Python model, and store its result as `table`."""
        names: dict[str, Any] = {}
        exec(compile(compiled_code, f"<{table.identifier}>", "exec"), names)
        return self.store(names["model"](names["dbtObj"](str), self), table)

    def collect(self, frame: Frame, columns: Sequence[str] = ("*",), where: str = "true") -> pa.Table:
        return self.read(f"select {', '.join(columns)} from {frame} where {where}").read_all()

    def stream(self, frame: Frame) -> pa.RecordBatchReader:
        return self.read(f"select * from {frame} order by {KEY}")

    def create(self, rows: pa.RecordBatchReader) -> Frame:
        return rows

    def append(self, created: Frame, rows: pa.Table) -> Frame:
        others = rows.cast(created.schema).to_batches()
        return pa.RecordBatchReader.from_batches(created.schema, itertools.chain(created, others))

    def exclude_experiments(self, frame: Frame, table_name: str) -> Frame:
        condition = f"{KEY} not in (select {KEY} from {table_name})"
        return f"(select * from {frame} as input_rows where {condition}) as changed"

    def column_definitions(self, schema: pa.Schema) -> str:
        return ", ".join(f"{field.name} {self.type_names[field.type]}" for field in schema)

    @staticmethod
    def write_csv(rows: pa.RecordBatchReader, file: IO[bytes]) -> int:
        """With a header, all text in quotes and a null as nothing. It rewinds, and counts the rows."""
        count = 0
        with csv.CSVWriter(file, rows.schema) as writer:
            for batch in rows:
                writer.write_batch(batch)
                count += len(batch)
        file.seek(0)
        return count
