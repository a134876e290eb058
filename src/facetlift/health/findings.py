"""What every health check returns."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """One row of ab__health. `experiment_id`, `metric` and `dimension` are None unless it concerns one."""

    check_name: str
    message: str
    severity: Literal["warning", "error"] = "warning"
    experiment_id: str | None = None
    metric: str | None = None
    dimension: str | None = None
    affected_units: int | None = None
    # For an error: the first day of history whose verdicts it withholds. None means all days.
    first_day: int | None = None
