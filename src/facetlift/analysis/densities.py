"""Points on each arm's posterior curve: ab__densities."""

import numpy as np
import pandas as pd

from facetlift import limits, schemas
from facetlift.analysis.posteriors import compute_arm_interval, compute_arm_posterior, get_beta_parameters
from facetlift.errors import InputError
from facetlift.inputs.cells import Cells, read_cells
from facetlift.stats import dirichlet, moments

POINTS = 33
_TAIL = 0.0005


def densities(moments: pd.DataFrame) -> pd.DataFrame:
    """Return ab__densities for rows of ab__moments."""
    return build_density_table(read_cells(moments))


def build_density_table(cells: Cells) -> pd.DataFrame:
    """Return evenly spaced points over the middle 99.9% of each unadjusted posterior with a variance."""
    mean, sd = compute_arm_posterior(cells)
    rows = np.flatnonzero(sd > 0)
    if len(rows) * POINTS > limits.MAX_DENSITY_POINTS:
        raise InputError(
            f"{len(rows):,} curves need {len(rows) * POINTS:,} points, and the limit is "
            f"{limits.MAX_DENSITY_POINTS:,}. Pass fewer experiments, metrics or dimensions at a time."
        )
    lower, upper = compute_arm_interval(cells, np.full(len(cells), _TAIL))
    value = lower[rows, None] + (upper - lower)[rows, None] * np.linspace(0, 1, POINTS)
    density = moments.compute_density(mean[rows, None], sd[rows, None], value)
    is_beta = cells.is_dirichlet[rows]
    a, b = (parameter[rows[is_beta], None] for parameter in get_beta_parameters(cells))
    density[is_beta] = dirichlet.compute_density(a, b, value[is_beta])

    columns = cells.output(schemas.DENSITIES, np.repeat(rows, POINTS))
    point = np.tile(np.arange(1, POINTS + 1), len(rows))
    columns |= {"point": point, "value": value.ravel(), "density": density.ravel()}
    return schemas.to_frame(columns, schemas.DENSITIES)
