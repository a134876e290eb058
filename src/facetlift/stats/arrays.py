"""Array types, and batching that bounds memory and keeps work in the CPU cache."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Flags = NDArray[np.bool_]
type Integers = NDArray[np.int64]

_BATCH_VALUES = 2**14


def iterate_batches(rows: Integers, values_per_row: int) -> Iterator[Integers]:
    """Yield consecutive slices of `rows`, each of about `_BATCH_VALUES` values."""
    size = max(1, _BATCH_VALUES // values_per_row)
    for start in range(0, len(rows), size):
        yield rows[start : start + size]


def group_by_size(sizes: Integers) -> Iterator[tuple[int, Integers]]:
    """Yield each distinct size with its row indices, so that no row's result depends on other rows."""
    for size in np.unique(sizes):
        yield int(size), np.flatnonzero(sizes == size)


def group_sum(values: Floats | Flags, groups: Integers) -> Floats:
    """Return, for each row, the sum of `values` over the row's group."""
    return np.bincount(groups, values)[groups].astype(float)
