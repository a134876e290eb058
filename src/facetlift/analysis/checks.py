"""The result type of the statistical health checks."""

from collections.abc import Callable
from dataclasses import dataclass

from facetlift.stats.arrays import Floats, Integers


@dataclass(frozen=True)
class Check:
    """One check's findings, each held as a row of the experiment, metric or dimension that it concerns."""

    name: str
    severity: str
    rows: Integers
    affected_units: Floats  # on every row
    message: Callable[[int], str]
    concerns: str = "experiment"  # or "metric", or "dimension"
