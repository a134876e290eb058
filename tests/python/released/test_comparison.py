"""The comparison reports each category of difference."""

import pyarrow as pa
import pytest
from released.comparison import find_differences

EXPECTED = {"id": ["a", None], "mean": [1.0, None]}


@pytest.mark.parametrize(
    ("actual", "expected_categories"),
    [
        ({"id": [None, "a"], "mean": [None, 1 + 1e-9], "added": [1, 2]}, set()),
        ({"id": ["a", None], "mean": [1.00001, None]}, {"changed values of mean"}),
        ({"id": ["a", None], "mean": [1.0, 0.0]}, {"changed values of mean"}),
        ({"id": ["a", None], "mean": [1, None]}, {"changed types"}),
        ({"id": ["a", None]}, {"missing columns"}),
        ({"mean": [1.0, None]}, {"missing columns"}),
        ({"id": ["A", None], "mean": [1.0, None]}, {"missing rows", "unexpected rows"}),
        ({"id": ["a", "a", None], "mean": [1.0, 1.0, None]}, {"unexpected rows"}),
    ],
)
def test_find_differences_returns_categories(actual, expected_categories):
    assert (
        set(find_differences(pa.table(actual), pa.table(EXPECTED), ("id",), ["mean"])) == expected_categories
    )
