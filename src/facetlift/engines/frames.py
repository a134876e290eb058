"""Pandas frames from and to whichever engine runs a dbt Python model.

Every engine is read and written as Arrow, so the library sees the same frame on each.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from facetlift.engines import base
from facetlift.engines.base import KEY, Engine, Frame
from facetlift.engines.duckdb import DuckDB
from facetlift.engines.spark import Spark

type Session = Any
type Compute = Callable[[pd.DataFrame], pd.DataFrame]


def get_engine(session: Session) -> Engine:
    """The engine of the session that dbt gave a model."""
    if isinstance(session, Engine):
        return session
    return Spark(session) if hasattr(session, "createDataFrame") else DuckDB(session)


def map_experiments(frame: Frame, session: Session, compute: Compute, schema: pa.Schema) -> Frame:
    """Apply `compute` to batches of whole experiments; on Spark, on the executors.

    Memory is that of one batch: about twice BATCH_ROWS rows and the rest of one experiment.
    """

    def transform(pieces: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in _whole_experiments(pieces):
            yield from conform(compute(batch.to_pandas()), schema).to_batches(base.BATCH_ROWS)

    return get_engine(session).transform(frame, transform, schema)


def collect(
    frame: Frame, session: Session, *, columns: Iterable[str] = ("*",), where: str = "true"
) -> pd.DataFrame:
    """The rows, in dbt's process or on Spark's driver: only for a few rows an experiment."""
    return get_engine(session).collect(frame, list(columns), where).to_pandas()


def create(rows: pd.DataFrame, session: Session, schema: pa.Schema) -> Frame:
    """The engine's frame of these rows."""
    return get_engine(session).create(conform(rows, schema).to_reader())


def conform(rows: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    """Exactly the schema's columns and types, also with no rows, and null for NaN or infinity."""
    if rows.empty:
        return schema.empty_table()
    return pa.table([_column(rows[field.name], field.type) for field in schema], schema=schema)


def _column(values: pd.Series, data_type: pa.DataType) -> pa.Array:
    column = pa.array(values, from_pandas=True).cast(data_type)
    return pc.if_else(pc.is_finite(column), column, None) if pa.types.is_floating(data_type) else column


def _whole_experiments(pieces: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Regroup rows sorted by experiment, so that no experiment is cut in two."""
    held: list[pa.RecordBatch] = []
    held_rows = 0
    for piece in filter(len, pieces):
        if held_rows >= base.BATCH_ROWS:
            starts = np.flatnonzero(pc.not_equal(piece[KEY], held[-1][KEY][-1]))
            if starts.size:
                yield pa.Table.from_batches([*held, piece[: starts[0]]])
                held, held_rows, piece = [], 0, piece[starts[0] :]
        held.append(piece)
        held_rows += len(piece)
    if held:
        yield pa.Table.from_batches(held)
