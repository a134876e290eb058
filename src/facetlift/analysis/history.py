"""The overall result as it stood at the end of each day: ab__history."""

import pandas as pd
import pyarrow as pa

from facetlift import schemas
from facetlift.analysis.covariates import drop_imbalanced_covariates
from facetlift.analysis.health import flag_trusted_rows, run_checks
from facetlift.analysis.posteriors import compute_posterior_columns
from facetlift.inputs.cells import read_cells


def history(daily_moments: pd.DataFrame) -> pd.DataFrame:
    """Return ab__history for overall rows of ab__moments with an `as_of_date`. Days are independent."""
    days, dates = pd.factorize(daily_moments["as_of_date"], sort=True)
    cells = drop_imbalanced_covariates(read_cells(daily_moments, days=days))
    columns = cells.output(schemas.HISTORY) | compute_posterior_columns(
        cells, flag_trusted_rows(cells, run_checks(cells))
    )
    columns["as_of_date"] = pa.array(pd.to_datetime(dates).date, schemas.DATE).take(cells["day"])
    return schemas.to_frame(columns, schemas.HISTORY)
