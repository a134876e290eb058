"""Every column that the analysis reads, by type. `read_counts` reads all of them from a file."""

from facetlift import kinds
from facetlift.schemas import KEY
from facetlift.stats import delta

# Together, these mark rows of ab__moments. One alone may be a user's own column.
FROM_DBT = ("exposed_units", "seen_units", "dimension_count", "has_unknown_attribute")

COUNT_COLUMNS = (
    *("units", "successes", "failures", "nonzero_units", "pending_units", "denominator_units"),
    *("clusters", "pending_clusters", "exposed_clusters"),
    *("exposed_units", "mixed_units", "seen_units", "dimension_count", "segment_rank"),
)
NUMBER_COLUMNS = (
    *COUNT_COLUMNS,
    *delta.columns_of("yxdw"),
    *(name for kind in kinds.KINDS.values() for name in kind.own_columns),
    *("weight", "credible_level"),
)
WORD_COLUMNS = (
    *(*KEY, "experiment_name", "metric_label", "dimension_label", "kind", "direction"),
    *("numerator", "denominator", "is_control", "is_final", "is_primary", "is_guardrail", "is_other"),
    *("has_unknown_attribute", "has_data_error", "withhold_verdict"),
)
