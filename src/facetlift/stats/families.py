"""Grouping of rows into families: the segments of one experiment, metric, dimension and variation.

`family` is an array of integers, one a row, in which a family's rows are consecutive.
"""

from collections.abc import Iterator

import numpy as np

from facetlift.stats.arrays import Flags, Floats, Integers, group_by_size, group_sum, iterate_batches

_VALUES_PER_SEGMENT = 16  # About the size of the grid of τ in `pooling`.


def iterate_family_batches(family: Integers, is_included: Flags) -> Iterator[Integers]:
    """Yield row indices shaped (families, segments), for families with two or more rows in `is_included`.

    A batch holds families of equal size, so nothing is padded and no result depends on other families.
    """
    for size, rows in group_by_size(group_sum(is_included, family).astype(np.int64) * is_included):
        if size > 1:
            yield from iterate_batches(rows.reshape(-1, size), size * _VALUES_PER_SEGMENT)


def sum_other_segments(values: Floats) -> Floats:
    """Return, for each segment (axis 1), the sum of `values` over the other segments.

    Adding from both ends keeps the digits that `total - own` would lose beside one dominant segment.
    """
    others = np.zeros_like(values)
    others[:, 1:] = np.cumsum(values[:, :-1], axis=1)
    others[:, :-1] += np.cumsum(values[:, :0:-1], axis=1)[:, ::-1]
    return others
