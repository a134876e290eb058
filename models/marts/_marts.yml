models:
  - name: ab__counts
    description: >
      Successes and failures of conversion metrics. One row for each experiment, metric, dimension, segment
      and variation, with zeros where there are no units.
    data_tests:
      - facetlift.ab_unique_key:
          name: ab__counts_key
          arguments:
            columns: [experiment_id, metric, dimension, segment, variation]
      - facetlift.ab_holds:
          name: ab__counts_key_is_whole
          arguments:
            expression: >
              experiment_id is not null and metric is not null and dimension is not null
              and segment is not null and variation is not null
      - facetlift.ab_holds:
          name: ab__counts_ranges
          arguments:
            expression: successes >= 0 and failures >= 0 and pending_units >= 0 and units = successes + failures
    columns:
      - name: experiment_id
        description: "{{ doc('ab_experiment_id') }}"
      - name: metric
        description: "{{ doc('ab_metric') }}"
      - name: dimension
        description: "{{ doc('ab_dimension') }}"
      - name: segment
        description: "{{ doc('ab_segment') }}"
      - name: variation
        description: "{{ doc('ab_variation') }}"
      - name: is_control
        description: "{{ doc('ab_is_control') }}"
      - name: is_other
        description: "{{ doc('ab_is_other') }}"
      - name: segment_rank
        description: "{{ doc('ab_segment_rank') }}"
      - name: units
        description: "{{ doc('ab_units') }}"
      - name: successes
        description: "{{ doc('ab_successes') }}"
      - name: failures
        description: "{{ doc('ab_failures') }}"
      - name: pending_units
        description: "{{ doc('ab_pending_units') }}"
      - name: is_final
        description: "{{ doc('ab_is_final') }}"

  - name: ab__moments
    description: >
      Counts and centred moments of all metrics, with the key of ab__counts. It is the library's input, so
      analysing its rows gives those of ab__posteriors.
    data_tests:
      - facetlift.ab_unique_key:
          name: ab__moments_key
          arguments:
            columns: [experiment_id, metric, dimension, segment, variation]
      - facetlift.ab_holds:
          name: ab__moments_key_is_whole
          arguments:
            expression: >
              experiment_id is not null and metric is not null and dimension is not null
              and segment is not null and variation is not null
      - facetlift.ab_holds:
          name: ab__moments_ranges
          arguments:
            expression: nonzero_units between 0 and units and (coalesce(clusters, units) < 2 or sample_variance >= 0)
    columns:
      - name: experiment_id
        description: "{{ doc('ab_experiment_id') }}"
      - name: metric
        description: "{{ doc('ab_metric') }}"
      - name: dimension
        description: "{{ doc('ab_dimension') }}"
      - name: segment
        description: "{{ doc('ab_segment') }}"
      - name: variation
        description: "{{ doc('ab_variation') }}"
      - name: experiment_name
        description: "{{ doc('ab_experiment_name') }}"
      - name: metric_label
        description: "{{ doc('ab_metric_label') }}"
      - name: dimension_label
        description: "{{ doc('ab_dimension_label') }}"
      - name: is_control
        description: "{{ doc('ab_is_control') }}"
      - name: is_other
        description: "{{ doc('ab_is_other') }}"
      - name: segment_rank
        description: "{{ doc('ab_segment_rank') }}"
      - name: kind
        description: "{{ doc('ab_kind') }}"
      - name: direction
        description: "{{ doc('ab_direction') }}"
      - name: is_primary
        description: "{{ doc('ab_is_primary') }}"
      - name: is_guardrail
        description: "{{ doc('ab_is_guardrail') }}"
      - name: is_final
        description: "{{ doc('ab_is_final') }}"
      - name: units
        description: "{{ doc('ab_units') }}"
      - name: pending_units
        description: "{{ doc('ab_pending_units') }}"
      - name: successes
        description: "{{ doc('ab_successes') }}"
      - name: failures
        description: "{{ doc('ab_failures') }}"
      - name: nonzero_units
        description: "{{ doc('ab_nonzero_units') }}"
      - name: sample_mean
        description: "{{ doc('ab_sample_mean') }}"
      - name: sample_variance
        description: "{{ doc('ab_sample_variance') }}"
      - name: covariate_mean
        description: "{{ doc('ab_covariate_mean') }}"
      - name: covariate_variance
        description: "{{ doc('ab_covariate_variance') }}"
      - name: sample_covariance
        description: "{{ doc('ab_sample_covariance') }}"
      - name: denominator_units
        description: "{{ doc('ab_denominator_units') }}"
      - name: denominator_mean
        description: "{{ doc('ab_denominator_mean') }}"
      - name: denominator_covariate_mean
        description: "{{ doc('ab_denominator_covariate_mean') }}"
      - name: denominator_variance
        description: "{{ doc('ab_denominator_variance') }}"
      - name: denominator_covariance
        description: "{{ doc('ab_denominator_covariance') }}"
      - name: covariance_dx
        description: "{{ doc('ab_covariance_dx') }}"
      - name: denominator_covariate_variance
        description: "{{ doc('ab_denominator_covariate_variance') }}"
      - name: covariance_yw
        description: "{{ doc('ab_covariance_yw') }}"
      - name: covariance_xw
        description: "{{ doc('ab_covariance_xw') }}"
      - name: covariance_dw
        description: "{{ doc('ab_covariance_dw') }}"
      - name: clusters
        description: "{{ doc('ab_clusters') }}"
      - name: pending_clusters
        description: "{{ doc('ab_pending_clusters') }}"
      - name: quantile_value
        description: "{{ doc('ab_quantile_value') }}"
      - name: quantile_error
        description: "{{ doc('ab_quantile_error') }}"
      - name: effective_events
        description: "{{ doc('ab_effective_events') }}"
      - name: numerator
        description: "{{ doc('ab_posterior_numerator') }}"
      - name: denominator
        description: "{{ doc('ab_posterior_denominator') }}"
      - name: quantile
        description: "{{ doc('ab_posterior_quantile') }}"
      - name: exposed_clusters
        description: Where clusters were randomised, those of `exposed_units`.
      - name: has_data_error
        description: Whether ab__health has a finding about the logs that withholds this metric's verdicts.
      - name: cap
        description: "{{ doc('ab_cap') }}"
      - name: weight
        description: "{{ doc('ab_weight') }}"
      - name: exposed_units
        description: "{{ doc('ab_exposed_units') }}"
      - name: mixed_units
        description: "{{ doc('ab_mixed_units') }}"
      - name: seen_units
        description: "{{ doc('ab_seen_units') }}"
      - name: has_unknown_attribute
        description: "{{ doc('ab_has_unknown_attribute') }}"
      - name: credible_level
        description: "{{ doc('ab_credible_level') }}"
      - name: dimension_count
        description: "{{ doc('ab_dimension_count') }}"

  - name: ab__pair_moments
    description: >
      The measures of ab__moments for units in two segments at once, to split one segment by another
      dimension. One row for each experiment, metric, variation and pair of segments that has units.
      Each pair of dimensions appears in one order only.
    data_tests:
      - facetlift.ab_unique_key:
          name: ab__pair_moments_key
          arguments:
            columns: [experiment_id, metric, variation, dimension_a, segment_a, dimension_b, segment_b]
      - facetlift.ab_holds:
          name: ab__pair_moments_ranges
          arguments:
            expression: nonzero_units between 0 and units and dimension_a != dimension_b
    columns:
      - name: experiment_id
        description: "{{ doc('ab_experiment_id') }}"
      - name: metric
        description: "{{ doc('ab_metric') }}"
      - name: variation
        description: "{{ doc('ab_variation') }}"
      - name: dimension_a
        description: The pair's first dimension.
      - name: segment_a
        description: A segment of the first dimension, as in ab__moments.
      - name: dimension_b
        description: The pair's second dimension.
      - name: segment_b
        description: A segment of the second dimension, as in ab__moments.
      - name: units
        description: "{{ doc('ab_units') }}"
      - name: pending_units
        description: "{{ doc('ab_pending_units') }}"
      - name: successes
        description: "{{ doc('ab_successes') }}"
      - name: failures
        description: "{{ doc('ab_failures') }}"
      - name: nonzero_units
        description: "{{ doc('ab_nonzero_units') }}"
      - name: sample_mean
        description: "{{ doc('ab_sample_mean') }}"
      - name: sample_variance
        description: "{{ doc('ab_sample_variance') }}"
      - name: covariate_mean
        description: "{{ doc('ab_covariate_mean') }}"
      - name: covariate_variance
        description: "{{ doc('ab_covariate_variance') }}"
      - name: sample_covariance
        description: "{{ doc('ab_sample_covariance') }}"
      - name: denominator_units
        description: "{{ doc('ab_denominator_units') }}"
      - name: denominator_mean
        description: "{{ doc('ab_denominator_mean') }}"
      - name: denominator_covariate_mean
        description: "{{ doc('ab_denominator_covariate_mean') }}"
      - name: denominator_variance
        description: "{{ doc('ab_denominator_variance') }}"
      - name: denominator_covariance
        description: "{{ doc('ab_denominator_covariance') }}"
      - name: covariance_dx
        description: "{{ doc('ab_covariance_dx') }}"
      - name: denominator_covariate_variance
        description: "{{ doc('ab_denominator_covariate_variance') }}"
      - name: covariance_yw
        description: "{{ doc('ab_covariance_yw') }}"
      - name: covariance_xw
        description: "{{ doc('ab_covariance_xw') }}"
      - name: covariance_dw
        description: "{{ doc('ab_covariance_dw') }}"
      - name: clusters
        description: "{{ doc('ab_clusters') }}"
      - name: pending_clusters
        description: "{{ doc('ab_pending_clusters') }}"
      - name: quantile_value
        description: "{{ doc('ab_quantile_value') }}"
      - name: quantile_error
        description: "{{ doc('ab_quantile_error') }}"
      - name: effective_events
        description: "{{ doc('ab_effective_events') }}"

  - name: ab__experiments
    description: >
      One row for each defined experiment, with the settings of the run. Times are UTC.
    data_tests:
      - facetlift.ab_unique_key:
          name: ab__experiments_key
          arguments:
            columns: [experiment_id]
      - facetlift.ab_holds:
          name: ab__experiments_ranges
          arguments:
            expression: control_variation is not null and as_of is not null and credible_level between 0.5 and 1
    columns:
      - name: experiment_id
        description: "{{ doc('ab_experiment_id') }}"
      - name: experiment_name
        description: "{{ doc('ab_experiment_name') }}"
      - name: control_variation
        description: The variation that the others are compared with.
      - name: primary_metric
        description: The metric that decides the experiment. Null if it names none that is defined.
      - name: window_hours
        description: The primary metric's window. Null if it has none.
      - name: started_at
        description: The defined start, or else the first exposure.
      - name: first_exposed_at
        description: The first exposure in the period that meets the conditions on exposures. Null if there is none.
      - name: ended_at
        description: When enrolment stops. Null if that is not set.
      - name: planned_days
        description: The planned length of the run.
      - name: min_lift
        description: The lift at which shipping pays, signed so that positive is good. 0 unless it is set.
      - name: owner
        description: Who answers for the experiment, as typed in its definition.
      - name: decision
        description: What the team did, as typed in its definition.
      - name: as_of
        description: The instant from which rows were ignored.
      - name: credible_level
        description: "{{ doc('ab_credible_level') }}"
      - name: prior_sd
        description: The setting `ab_prior_sd`. Null where the prior is learned.
      - name: evsi_tolerance
        description: The setting `ab_evsi_tolerance`. Null where the default applies.
      - name: export_dir
        description: The setting `ab_export_dir`.
      - name: package_version
        description: The version of facetlift that built the tables.

  - name: ab__units
    config: {materialized: view}
    description: >
      One row for each experiment and unit seen, with a column for each dimension. It says why a unit was not
      counted. It is a view over the logs, and is never exported.
    columns:
      - name: experiment_id
        description: "{{ doc('ab_experiment_id') }}"
      - name: unit_id
        description: The unit.
      - name: variation
        description: The variation of its first counted exposure. Null if it had two at that instant.
      - name: exposed_at
        description: When that exposure was, or else its first of any kind.
      - name: exclusion
        description: >
          Null if the unit counts. Otherwise `before_start`, `after_end`, `unlisted_variation`, `two_variations`,
          `conditions` or `not_activated`.
