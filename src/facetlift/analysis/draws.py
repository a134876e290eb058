"""Plain random draws from the joint posterior, for questions that the table does not answer."""

import hashlib
from numbers import Integral

import numpy as np
import pandas as pd

from facetlift import limits, schemas
from facetlift.analysis.posteriors import compute_arm_posterior, get_beta_parameters
from facetlift.errors import InputError
from facetlift.inputs.cells import Cells

_OUTCOMES = np.array(["success", "failure", "mean"], dtype=object)


def draw_joint_samples(cells: Cells, count: int, seed: int) -> pd.DataFrame:
    """Return `count` draws, with a row per draw and a column per bucket: see `Analysis.draws`."""
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"n must be an integer of at least 1, got {count!r}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be an integer of at least 0, got {seed!r}.")
    is_dirichlet = cells.is_dirichlet
    widths = np.where(is_dirichlet, 2, 1)
    if int(count) * max(int(widths.sum()), 1) > limits.MAX_DRAWN_VALUES:
        raise InputError(
            f"{count:,} draws of {widths.sum():,} buckets pass the limit of {limits.MAX_DRAWN_VALUES:,} "
            "values. Ask for fewer draws, or analyse fewer experiments, metrics or dimensions."
        )
    row = np.repeat(np.arange(len(cells)), widths)
    is_failure = np.arange(len(row)) > np.searchsorted(row, row)
    a, b = get_beta_parameters(cells)
    mean, sd = compute_arm_posterior(cells)

    # Each posterior has its own stream, seeded by its names, so that other rows cannot change its draws.
    values = np.empty((len(row), count))
    posterior = cells.arm[row]
    order = np.argsort(posterior, kind="stable")
    for buckets in np.split(order, np.flatnonzero(np.diff(posterior[order])) + 1) if len(row) else []:
        rows = row[buckets]
        names = [cells[name].at(rows[0]) for name in schemas.KEY if name != "segment"]
        random = np.random.default_rng([seed, *hashlib.sha256(repr(names).encode()).digest()[:16]])
        if is_dirichlet[rows[0]]:
            values[buckets] = random.dirichlet(np.where(is_failure[buckets], b[rows], a[rows]), count).T
        else:
            values[buckets] = random.normal(mean[rows], sd[rows], (count, len(rows))).T

    levels = [cells[name].names[cells[name].codes[row]] for name in schemas.KEY]
    outcome = _OUTCOMES[np.where(is_dirichlet[row], is_failure, 2)]
    header = pd.MultiIndex.from_arrays([*levels, outcome], names=[*schemas.KEY, "outcome"])
    return pd.DataFrame(values.T, index=pd.RangeIndex(count, name="draw"), columns=header, copy=False)
