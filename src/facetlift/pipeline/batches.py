"""Divides the stale experiments into batches, each with the periods of the sources that it scans."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

from facetlift.config.project import Project
from facetlift.pipeline.plan import ExperimentPlan
from facetlift.timestamps import DAY_US

MAX_BATCHES = 32


@dataclass(frozen=True)
class Scan:
    """The rows of a source that some experiments need, and how many of those were summarized."""

    from_us: int
    until_us: int
    checked_from_us: int = 0
    row_count: int = 0


@dataclass(frozen=True)
class Batch:
    first_experiment: int
    last_experiment: int
    exposures: Scan
    events: Scan


def divide_into_batches(project: Project, stale: Sequence[ExperimentPlan]) -> list[Batch]:
    """Group neighbouring experiments into at most MAX_BATCHES batches of about `ab_batch_rows` exposures."""
    # A unit costs more with each metric past four, each pair of dimensions past the 28 of eight, and in a
    # cluster.
    pair_cost = max(comb(len(project.dimensions) - 1, 2) / 28, 1)
    costs = [
        plan.window.exposure_rows
        * max(len(plan.stale_keys) / 4, 1)
        * pair_cost
        * (8 if plan.window.is_clustered else 1)
        for plan in stale
    ]
    batch_cost, running_cost = max(project.settings.batch_rows, sum(costs) / MAX_BATCHES + 1), 0.0
    indexes = defaultdict(list)
    for index, cost in enumerate(costs):
        indexes[running_cost // batch_cost].append(index)
        running_cost += cost
    return [create_batch(stale, batch[0], batch[-1]) for batch in indexes.values()] or [
        create_batch(stale, 0, -1)
    ]


def create_batch(stale: Sequence[ExperimentPlan], first_index: int, last_index: int) -> Batch:
    """Return the batch of `stale` from `first_index` to `last_index`, inclusive."""
    windows = [
        plan.window for plan in stale[first_index : last_index + 1] if plan.window.first_day is not None
    ]
    return Batch(
        first_index,
        last_index,
        Scan(
            min(((each.first_day or 0) * DAY_US for each in windows), default=0),
            max((each.cutoff_us for each in windows), default=0),
        ),
        Scan(
            min((each.events_from_us for each in windows), default=0),
            max((each.until_us for each in windows), default=0),
        ),
    )
