"""The health findings that come from the counts: ab__health's statistical rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from facetlift import schemas
from facetlift.analysis.checks import Check
from facetlift.analysis.covariates import check_covariate_balance
from facetlift.analysis.split_checks import check_allocation
from facetlift.inputs.cells import Cells, read_cells
from facetlift.inputs.rows import first_rows
from facetlift.inputs.spelling import listed
from facetlift.stats.arrays import Flags, Floats, group_sum

MIXED_WARNING, MIXED_ERROR = 0.01, 0.10


def findings(moments: pd.DataFrame) -> pd.DataFrame:
    """Return the findings for rows of ab__moments, except those that the dbt package reports itself."""
    cells = read_cells(moments)
    return build_health_table(
        cells, [check for check in run_checks(cells) if check.name != "unknown_attribute"]
    )


def run_checks(cells: Cells) -> list[Check]:
    assigned = cells["units"] + cells["pending_units"]
    return [*check_allocation(cells), *_check_experiments(cells, assigned), check_covariate_balance(cells)]


def flag_trusted_rows(cells: Cells, checks: list[Check]) -> Flags:
    """Return false where an experiment's error, or a dimension's `segment_ratio`, withholds verdicts."""
    is_trusted = ~cells["withhold_verdict"] & ~cells["has_data_error"]
    for check in checks:
        if len(check.rows) and (check.severity == "error" or check.name == "segment_ratio"):
            scope = cells.experiment if check.severity == "error" else cells.dimension
            is_trusted &= ~np.isin(scope, scope[check.rows])
    return is_trusted


def build_health_table(cells: Cells, checks: list[Check]) -> pd.DataFrame:
    entries = [(check, int(row)) for check in checks for row in check.rows]
    entries.sort(key=lambda item: (cells.experiment[item[1]], item[0].severity, item[0].name))
    columns = {
        "experiment_id": [cells["experiment_id"].at(row) for _, row in entries],
        **{
            name: [cells[name].at(row) if check.concerns == name else None for check, row in entries]
            for name in ("metric", "dimension")
        },
        "check_name": [check.name for check, _ in entries],
        "severity": [check.severity for check, _ in entries],
        "affected_units": [check.affected_units[row] for check, row in entries],
        "message": [check.message(row) for check, row in entries],
    }
    return schemas.to_frame(columns, schemas.HEALTH)


def _check_experiments(cells: Cells, assigned: Floats) -> Iterator[Check]:
    first = first_rows(cells.experiment)
    total = group_sum(assigned, cells.split)
    has_units = group_sum(assigned, cells.experiment) > 0
    has_control = group_sum(assigned * cells["is_control"], cells.experiment) > 0
    yield Check(
        "missing_control",
        "error",
        first[(has_units & ~has_control)[first]],
        total,
        lambda row: _describe_missing_control(cells, row, assigned),
    )
    yield Check(
        "single_variation",
        "warning",
        first[(has_units & (group_sum(~cells["is_control"], cells.experiment) == 0))[first]],
        total,
        lambda row: (
            f"Only the control, {cells['variation'].at(row)}, has been seen, so there is nothing to compare. "
            "Check that the other variations are live, and that their exposures are logged."
        ),
    )
    yield Check(
        "unknown_attribute",
        "error",
        first[cells["has_unknown_attribute"][first]],
        total,
        lambda _: "A condition names an attribute that is no dimension. Correct it in ab_conditions.",
    )

    mixed = cells["mixed_units"]
    share = mixed / np.maximum(cells["seen_units"], 1)

    def format_message(row: int) -> str:
        return (
            f"{mixed[row]:,.0f} units ({share[row]:.1%}) were seen in more than one variation, which blurs "
            "the difference between them. Each counts in its first, and one that saw two at once is left "
            "out. Check that assignment is sticky for the unit id, and that the split did not change mid-run."
        )

    is_error = share[first] >= MIXED_ERROR
    is_warning = (share[first] >= MIXED_WARNING) & ~is_error
    yield Check("multiple_variations", "error", first[is_error], mixed, format_message)
    yield Check("multiple_variations", "warning", first[is_warning], mixed, format_message)


def _describe_missing_control(cells: Cells, row: int, assigned: Floats) -> str:
    control = cells["variation"].at(row)
    rows = np.flatnonzero((cells.experiment == cells.experiment[row]) & (assigned > 0))
    variations = list(dict.fromkeys(cells["variation"].at(other) for other in rows))
    start = f"The control, {control!r}, has no units, and these variations have: {listed(variations)}."
    control_number, *numbers = pd.to_numeric([control, *variations], errors="coerce")
    if control_number in numbers:
        logged = variations[numbers.index(control_number)]
        return (
            f"{start} Names are matched as text, so {control!r} is not {logged!r}. "
            "Spell the control as it is logged."
        )
    return f"{start} Check that its name is the one in the data, and that its exposures are logged."
