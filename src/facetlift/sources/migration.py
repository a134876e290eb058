"""Migrates tables that version 0.1 stored to the current schemas, as they are read."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa

from facetlift import schemas
from facetlift.decisions import rollouts, rule, runs

# The current columns. One that a stored table lacks is null, or is derived in `migrate`.
_COLUMNS = {
    "ab__experiments": schemas.schema(min_lift=schemas.NUMBER, owner=schemas.TEXT, decision=schemas.TEXT),
    "ab__decisions": rule.SCHEMA,
    "ab__posteriors": schemas.POSTERIORS,
    "ab__history": schemas.HISTORY,
}
ADDED_TABLES = {"ab__rollouts": rollouts.SCHEMA}


def create_empty_table(table: str) -> pd.DataFrame:
    """Return an empty frame with the schema of `table`, one of the `ADDED_TABLES`."""
    return ADDED_TABLES[table].empty_table().to_pandas()


def migrate(table: str, rows: pd.DataFrame, read: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    """Add the missing columns of `table` to `rows`. `read` returns another table of the same source."""
    missing_columns = {field.name: field.type for field in _COLUMNS.get(table, []) if field.name not in rows}
    if not missing_columns:
        return rows
    rows = rows.assign(
        **{
            name: pa.nulls(len(rows), data_type).to_pandas().array
            for name, data_type in missing_columns.items()
        }
    )
    if "min_lift" in missing_columns:
        rows["min_lift"] = 0.0
    if "needs_action" in missing_columns:
        experiments = read("ab__experiments")
        rows["as_of"] = experiments["as_of"].min()
        rows["fitted_prior_sd"] = rows["prior_sd"]
        rows["needs_action"] = runs.needs_action(rows, experiments)
    return rows
