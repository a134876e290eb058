"""The interface that every kind of metric implements."""

from collections.abc import Callable
from dataclasses import dataclass

from facetlift.stats.arrays import Flags
from facetlift.stats.delta import Columns
from facetlift.stats.samples import Sample
from facetlift.stats.status import ComparisonStatistics


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str  # as written in ab_metrics

    # Presentation.
    value_name: str  # what `mean` holds, as a word for a heading
    is_rate: bool = False  # it is successes over units, and is shown as a percentage
    has_total: bool = False  # `mean` times units is a total, so that a gain a week makes sense
    noun: str | None = None  # what that total counts, in the singular. None for an amount, such as money
    can_be_capped: bool = False  # `cap_quantile` applies

    # Required input columns.
    variables: str  # those of `stats.delta` whose moments it must have
    covariates: str  # those that it must have as well, for CUPED
    own_columns: tuple[str, ...] = ()  # any others, which it must have wherever its denominator is not 0
    adds_up: bool = True  # the overall value can be computed from the segments
    needs: str  # the error message for a row that lacks a required column

    # Posterior and status.
    is_mean: bool = True  # a mean or a ratio of means, to which `stats.skew` applies
    sample: Callable[[Columns], Sample]
    has_enough_data: Callable[[ComparisonStatistics], Flags]  # for a verdict
    is_large_sample: Callable[
        [ComparisonStatistics], Flags
    ]  # for the interval alone to decide a final, even test
