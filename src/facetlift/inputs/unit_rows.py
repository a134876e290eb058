"""Computes the measure columns of one input row from the values of its units or events."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from facetlift.errors import InputError
from facetlift.kinds import quantile as quantiles
from facetlift.stats import delta
from facetlift.stats.arrays import Floats


def moments(
    outcome: ArrayLike,
    *,
    denominator: ArrayLike | None = None,
    covariate: ArrayLike | None = None,
    denominator_covariate: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
) -> dict[str, float]:
    """Return one arm's columns for `analyze_experiment_by_group`. Each argument has an entry per unit.

    Args:
        outcome: The unit's value, or with `denominator` a ratio's numerator.
        denominator: A ratio's denominator.
        covariate: The outcome before exposure, for CUPED.
        denominator_covariate: The denominator before exposure. CUPED on a ratio needs both.
        cluster: The id of what was randomised, where that is not the unit.
    """
    arguments = {"y": outcome, "d": denominator, "x": covariate, "w": denominator_covariate}
    values: dict[str, Any] = {
        key: _to_finite_floats(value) for key, value in arguments.items() if value is not None
    }
    _require_equal_lengths(*values.values(), cluster)
    counts = {"nonzero_units": np.count_nonzero(values["y"])}
    if denominator is not None:
        counts["denominator_units"] = np.count_nonzero(values["d"])
    sizes = None
    if cluster is not None:
        codes = _encode_ids(cluster)
        values, sizes = {key: np.bincount(codes, value) for key, value in values.items()}, np.bincount(codes)
    return counts | {name: np.asarray(value).item() for name, value in of_totals(values, sizes).items()}


def quantile_moments(
    values: ArrayLike, unit: ArrayLike, quantile: float, *, cluster: ArrayLike | None = None
) -> dict[str, float]:
    """Return one arm's columns for a quantile. `values`, `unit` and `cluster` have an entry per event.

    Args:
        values: The event's value.
        unit: The id of its unit.
        quantile: A fraction, such as 0.95.
        cluster: The id of what was randomised, where that is not the unit.
    """
    if not isinstance(quantile, Real) or not 0 < quantile < 1:
        raise InputError(f"quantile is {quantile!r}. Use a fraction between 0 and 1, such as 0.95.")
    numbers, codes = _to_finite_floats(values), _encode_ids(unit)
    _require_equal_lengths(numbers, codes, cluster)
    if not len(numbers):
        return {"units": 0, "quantile": quantile, "quantile_value": np.nan}
    ordered = np.sort(numbers)
    value = quantiles.value_at(ordered, quantile)
    randomised = codes if cluster is None else _encode_ids(cluster)
    effective = quantiles.effective_events(
        np.bincount(randomised, numbers <= value), np.bincount(randomised, np.ones(len(codes)))
    )
    events, first_events = np.bincount(codes), np.unique(codes, return_index=True)[1]
    return moments(
        events, denominator=events, cluster=None if cluster is None else randomised[first_events]
    ) | {
        "quantile": quantile,
        "quantile_value": float(value),
        "quantile_error": float(quantiles.standard_error(ordered, quantile, effective)),
        "effective_events": float(effective),
    }


def of_totals(totals: dict[str, Any], sizes: Any = None) -> dict[str, Any]:
    """Return the moments of the variables y, x, d and w, whose units run along the last axis.

    With `sizes`, that axis runs over clusters, and each variable is the cluster's total.
    """
    size = np.shape(totals["y"])[-1]
    columns: dict[str, Any] = {"units": size}
    with np.errstate(divide="ignore", invalid="ignore"):
        if sizes is not None:
            units = sizes.sum(axis=-1, keepdims=True)
            totals = {key: values * size / units for key, values in ({"d": sizes} | totals).items()}
            columns = {"units": units[..., 0], "clusters": size}
        means = {key: values.sum(axis=-1) / size for key, values in totals.items()}
        centred = {key: values - means[key][..., None] for key, values in totals.items()}
        columns |= {delta.MEANS[key]: mean for key, mean in means.items()}
        for (first, second), name in ((tuple(pair), name) for pair, name in delta.COVARIANCES.items()):
            if first in totals and second in totals:
                columns[name] = (centred[first] * centred[second]).sum(axis=-1) / (size - 1)
    return columns


def _to_finite_floats(values: ArrayLike) -> Floats:
    numbers = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if not (is_finite := np.isfinite(numbers)).all():
        index = is_finite.argmin()
        raise InputError(f"Entry {index} is {pd.Series(values).iloc[index]}. Use a finite number.")
    return numbers


def _encode_ids(ids: ArrayLike) -> np.ndarray:
    codes = pd.factorize(pd.Series(ids))[0]
    if (codes < 0).any():
        raise InputError(f"Entry {codes.argmin()} has no id. Give every entry one.")
    return codes


def _require_equal_lengths(*arguments: Any) -> None:
    lengths = sorted({len(argument) for argument in arguments if argument is not None})
    if len(lengths) > 1:
        raise InputError(
            f"The arguments have {lengths[0]:,} and {lengths[-1]:,} entries. They must be equally long."
        )
