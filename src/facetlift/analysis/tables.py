"""The output tables for validated counts, shared by notebooks, the command line and the dbt models."""

from functools import cached_property

import numpy as np
import pandas as pd

from facetlift import schemas
from facetlift.analysis.checks import Check
from facetlift.analysis.covariates import drop_imbalanced_covariates
from facetlift.analysis.densities import build_density_table
from facetlift.analysis.draws import draw_joint_samples
from facetlift.analysis.health import build_health_table, flag_trusted_rows, run_checks
from facetlift.analysis.posteriors import compute_posterior_columns
from facetlift.analysis.segments import compute_segment_columns, dimension_effects
from facetlift.inputs.cells import Cells
from facetlift.inputs.rows import first_rows
from facetlift.stats.arrays import group_sum


class Tables:
    """The results for `cells`. Each table is computed when it is first read."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells

    @cached_property
    def _checks(self) -> list[Check]:
        return run_checks(self._cells)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The rows of ab__posteriors."""
        cells = drop_imbalanced_covariates(self._cells)
        is_trusted = flag_trusted_rows(cells, self._checks)
        columns = cells.output(schemas.POSTERIORS) | compute_posterior_columns(cells, is_trusted)
        columns |= {name: np.full(len(cells), np.nan) for name in schemas.SEGMENT_COLUMNS}
        columns["differs_from_rest"] = np.full(len(cells), None)
        table = schemas.to_frame(columns, schemas.POSTERIORS)
        if cells["is_overall"].all():
            return table

        added = compute_segment_columns(
            table.drop(columns=list(schemas.SEGMENT_COLUMNS)).assign(
                dimension_count=_count_dimensions(cells), is_trusted=is_trusted, z_score=columns["z_score"]
            )
        ).reindex(table.index)
        columns |= {name: added[name] for name in schemas.SEGMENT_COLUMNS}
        columns["verdict"] = np.where(
            cells["is_overall"], columns["verdict"], added["verdict"].astype(object)
        )
        return schemas.to_frame(columns, schemas.POSTERIORS)

    @cached_property
    def health(self) -> pd.DataFrame:
        """The rows of ab__health that the counts show. Read it when verdicts are null."""
        return build_health_table(self._cells, self._checks)

    @cached_property
    def densities(self) -> pd.DataFrame:
        """The rows of ab__densities."""
        return build_density_table(self._cells)

    @cached_property
    def dimension_effects(self) -> pd.DataFrame:
        """The rows of ab__dimension_effects."""
        return dimension_effects(self.table)

    def draws(self, n: int = 1000, *, seed: int = 0) -> pd.DataFrame:
        """Joint posterior draws: a row per draw, and a column per bucket, named by the key and `outcome`.

        For a conversion metric, the `success` and `failure` buckets of one variation and dimension add up
        to 1, and a segment's rate is success / (success + failure). Any other kind, and a conversion with
        clusters, has one column per row of the table, `mean`. Draws are of the plain posteriors,
        without CUPED.
        """
        return draw_joint_samples(self._cells, n, seed)

    def __repr__(self) -> str:
        table = self.table
        key = [name for name in schemas.KEY[:-1] if table[name].nunique() > 1]
        shown = [*key, "variation", "units", "mean", "lift", "prob_beats_control", "status", "verdict"]
        lines = [table[shown].to_string(index=False, na_rep="", max_rows=40)]
        lines += [f"{row.severity}: {row.message}" for row in self.health.head(10).itertuples()]
        return "\n".join(lines)


def _count_dimensions(cells: Cells) -> np.ndarray:
    """Return the project's number of dimensions if the rows have it, or else the experiment's in `cells`."""
    is_first = np.zeros(len(cells), dtype=bool)
    is_first[first_rows(cells.dimension)] = True
    seen = group_sum(is_first & ~cells["is_overall"], cells.experiment)
    return np.fmax(cells["dimension_count"], seen).astype(np.int64)
