models:
  - name: int_ab__matched_events
    config: {materialized: view}
    description: >
      One row for each event, each selector that picks it, and each counted unit that owns it.
  - name: int_ab__unit_totals
    description: >
      One row for each unit with events, with a column for each total that a metric needs.
  - name: int_ab__caps
    description: >
      One row for each stale experiment, with a column for each cap.
  - name: int_ab__outcomes
    config: {materialized: view}
    description: >
      One row for each unit with events, with a column for each outcome and covariate.
  - name: int_ab__variation_totals
    description: >
      One row for each variation, with its numbers of events and the centers about which squares are taken.
  - name: int_ab__sums
    description: >
      One row for each variation and segment, pair of segments or cohort, with a column for each sum, square and
      product.
  - name: int_ab__segment_cells
    config: {materialized: view}
    description: >
      One row for each cell of the current result. A cell is one variation on one metric in one segment or pair of
      segments.
  - name: int_ab__outcome_changes
    config: {materialized: view}
    description: >
      One row for each change in a unit's outcome, for metrics without a window and for clustered experiments.
  - name: int_ab__cumulative_sums
    description: >
      One row for each variation, metric without a window and day, with what that day adds to its sums.
  - name: int_ab__day_cells
    description: >
      One row for each variation, metric and day of history.
  - name: int_ab__cells
    config: {materialized: view}
    description: >
      One row for each cell, of the current result or of history, with its means and covariances.
  - name: int_ab__cluster_sums
    description: >
      One row for each variation and segment or pair of segments, with the covariances of its clusters' totals.
  - name: int_ab__cluster_days
    description: >
      Rows for each variation, metric and day, with what that day adds to the sums of its clusters' totals.
  - name: int_ab__slot_events
    config: {materialized: view}
    description: >
      One row for each counted event of a quantile, a sum or a count.
  - name: int_ab__event_diagnostics
    description: >
      Rows for each variation of a sum or count, with its repeated events and its units' totals by magnitude.
  - name: int_ab__quantile_ranges
    description: >
      One row for each cell of a quantile, and each bucket of values near that quantile.
  - name: int_ab__quantile_events
    description: >
      One row for each event that a quantile's value or error depends on.
  - name: int_ab__quantiles
    description: >
      One row for each cell of a quantile, with its exact value, its error and its effective number of events.
