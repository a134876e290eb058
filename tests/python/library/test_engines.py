"""Frames in and out of DuckDB. The other engines have folders of their own."""

from datetime import date

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from facetlift import InputError
from facetlift.engines import base, frames

SIZES = pa.schema({"experiment_id": pa.string(), "size": pa.int64()})
EVERY_TYPE = pa.schema(
    {"text": pa.string(), "flag": pa.bool_(), "count": pa.int64(), "number": pa.float64(), "day": pa.date32()}
)


@pytest.fixture
def session():
    with duckdb.connect() as connection:
        yield connection


def sizes(batch: pd.DataFrame) -> pd.DataFrame:
    return batch.groupby("experiment_id", as_index=False).size()


@pytest.mark.parametrize("spool_bytes", [1, base.SPOOL_BYTES])
def test_batches_are_bounded_and_never_cut_an_experiment(session, monkeypatch, spool_bytes):
    monkeypatch.setattr(base, "BATCH_ROWS", 50)
    monkeypatch.setattr(base, "SPOOL_BYTES", spool_bytes)
    random = np.random.default_rng(1)
    expected = {
        f"e{index}": int(size) for index, size in enumerate([50, 50, 170, *random.integers(1, 40, 60)])
    }
    names = random.permutation(np.repeat(list(expected), list(expected.values())))
    batches = []

    def compute(batch):
        batches.append(len(batch))
        return sizes(batch)

    frame = session.from_arrow(pa.table({"experiment_id": names}))
    result = frames.map_experiments(frame, session, compute, SIZES).fetchall()

    assert sorted(result) == sorted(expected.items())
    assert min(batches[:-1]) >= 50
    assert max(batches) <= 2 * 50 + 170


def test_no_rows_give_an_empty_table_with_its_types(session):
    frame = session.sql("select 'a' as experiment_id where false")
    for result in (
        frames.map_experiments(frame, session, lambda batch: pytest.fail("nothing to compute"), EVERY_TYPE),
        frames.create(pd.DataFrame(), session, EVERY_TYPE),
    ):
        assert [str(kind) for kind in result.types] == ["VARCHAR", "BOOLEAN", "BIGINT", "DOUBLE", "DATE"]
        assert result.fetchall() == []


def test_what_cannot_be_known_is_null(session):
    rows = pd.DataFrame(
        {
            "number": [0.5, np.nan, np.inf, -np.inf],
            "count": [3.0, np.nan, np.nan, np.nan],
            "text": np.nan,
            "flag": [True, None, None, None],
            "day": [date(2025, 3, 1), None, None, None],
            "unlisted": 1,
        }
    )
    assert frames.create(rows, session, EVERY_TYPE).fetchall() == [
        (None, True, 3, 0.5, date(2025, 3, 1)),
        *[(None,) * 5] * 3,
    ]


def test_a_fraction_is_never_truncated_into_a_count(session):
    with pytest.raises(pa.ArrowInvalid):
        frames.create(pd.DataFrame({"experiment_id": ["a"], "size": [1.5]}), session, SIZES)


def test_an_error_in_a_batch_reaches_the_user_as_it_was_raised(session):
    def refuse(batch):
        raise InputError("row 3 is wrong")

    with pytest.raises(InputError, match="row 3 is wrong"):
        frames.map_experiments(session.sql("select 'a' as experiment_id"), session, refuse, SIZES)


def test_append_keeps_repeated_rows(session):
    first = session.sql("select 'a' as experiment_id, 1 as size")
    assert frames.get_engine(session).append(first, first.to_arrow_table()).fetchall() == [("a", 1), ("a", 1)]
