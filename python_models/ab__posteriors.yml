version: 2

models:
  - name: ab__posteriors
    config:
      materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"
      tags: ab_incremental
    description: >
      One row per experiment, metric, dimension, segment and variation: its posterior, its comparison with the
      control, and the verdict. Rates and lifts are fractions. What cannot be known is null.
    data_tests:
      - facetlift.ab_unique_key:
          name: ab__posteriors_key
          arguments:
            columns: [experiment_id, metric, dimension, segment, variation]
      - facetlift.ab_holds:
          name: ab__posteriors_probabilities_in_range
          arguments:
            expression: >
              coalesce(prob_best, 0) between 0 and 1
              and coalesce(prob_beats_control, 0) between 0 and 1
              and coalesce(expected_loss, 0) >= 0
      - facetlift.ab_holds:
          name: ab__posteriors_intervals_are_ordered
          arguments:
            expression: >
              coalesce(mean_lower <= mean_upper, mean_lower is null and mean_upper is null)
              and coalesce(difference_lower <= difference_upper, difference_lower is null and difference_upper is null)
              and coalesce(lift between lift_lower and lift_upper, lift_lower is null and lift_upper is null)
      - facetlift.ab_holds:
          name: ab__posteriors_status_explains_nulls
          arguments:
            expression: >
              case status
                when 'ok' then mean_lower is not null and (is_control or prob_beats_control is not null)
                when 'low_data' then mean is not null and verdict is null
                when 'no_data' then difference is null and verdict is null
              end
      - facetlift.ab_holds:
          name: ab__posteriors_verdict_agrees_with_interval
          arguments:
            expression: >
              case
                when verdict is null or verdict = 'unclear' then true
                when (verdict = 'better') = (direction = 'increase') then difference_lower > 0
                else difference_upper < 0
              end
      - facetlift.ab_holds:
          name: ab__posteriors_shares_in_range
          arguments:
            expression: >
              segment_share > 0 and segment_share <= 1
              and (kind != 'conversion' or units = 0 or clusters = 1 or (mean_lower >= 0 and mean_upper <= 1))
    columns:
      - name: experiment_id
        data_type: string
        description: "{{ doc('ab_experiment_id') }}"
      - name: metric
        data_type: string
        description: "{{ doc('ab_metric') }}"
      - name: dimension
        data_type: string
        description: "{{ doc('ab_dimension') }}"
      - name: segment
        data_type: string
        description: "{{ doc('ab_segment') }}"
      - name: variation
        data_type: string
        description: "{{ doc('ab_variation') }}"
      - name: experiment_name
        data_type: string
        description: "{{ doc('ab_experiment_name') }}"
      - name: metric_label
        data_type: string
        description: "{{ doc('ab_metric_label') }}"
      - name: dimension_label
        data_type: string
        description: "{{ doc('ab_dimension_label') }}"
      - name: kind
        data_type: string
        description: "{{ doc('ab_kind') }}"
      - name: direction
        data_type: string
        description: "{{ doc('ab_direction') }}"
      - name: is_control
        data_type: boolean
        description: "{{ doc('ab_is_control') }}"
      - name: is_other
        data_type: boolean
        description: "{{ doc('ab_is_other') }}"
      - name: is_primary
        data_type: boolean
        description: "{{ doc('ab_is_primary') }}"
      - name: is_guardrail
        data_type: boolean
        description: "{{ doc('ab_is_guardrail') }}"
      - name: is_final
        data_type: boolean
        description: "{{ doc('ab_is_final') }}"
      - name: segment_rank
        data_type: bigint
        description: "{{ doc('ab_segment_rank') }}"
      - name: units
        data_type: bigint
        description: "{{ doc('ab_units') }}"
      - name: successes
        data_type: bigint
        description: "{{ doc('ab_successes') }}"
      - name: failures
        data_type: bigint
        description: "{{ doc('ab_failures') }}"
      - name: pending_units
        data_type: bigint
        description: "{{ doc('ab_pending_units') }}"
      - name: segment_share
        data_type: double
        description: "{{ doc('ab_posterior_segment_share') }}"
      - name: mean
        data_type: double
        description: "{{ doc('ab_posterior_mean') }}"
      - name: mean_lower
        data_type: double
        description: "{{ doc('ab_posterior_mean_lower') }}"
      - name: mean_upper
        data_type: double
        description: "{{ doc('ab_posterior_mean_upper') }}"
      - name: prob_best
        data_type: double
        description: "{{ doc('ab_posterior_prob_best') }}"
      - name: expected_loss
        data_type: double
        description: "{{ doc('ab_posterior_expected_loss') }}"
      - name: prob_beats_control
        data_type: double
        description: "{{ doc('ab_posterior_prob_beats_control') }}"
      - name: status
        data_type: string
        description: "{{ doc('ab_posterior_status') }}"
      - name: difference
        data_type: double
        description: "{{ doc('ab_posterior_difference') }}"
      - name: difference_lower
        data_type: double
        description: "{{ doc('ab_posterior_difference_lower') }}"
      - name: difference_upper
        data_type: double
        description: "{{ doc('ab_posterior_difference_upper') }}"
      - name: lift
        data_type: double
        description: "{{ doc('ab_posterior_lift') }}"
      - name: lift_lower
        data_type: double
        description: "{{ doc('ab_posterior_lift_lower') }}"
      - name: lift_upper
        data_type: double
        description: "{{ doc('ab_posterior_lift_upper') }}"
      - name: verdict
        data_type: string
        description: "{{ doc('ab_posterior_verdict') }}"
      - name: pooled_lift
        data_type: double
        description: "{{ doc('ab_posterior_pooled_lift') }}"
      - name: pooled_lift_lower
        data_type: double
        description: "{{ doc('ab_posterior_pooled_lift_lower') }}"
      - name: pooled_lift_upper
        data_type: double
        description: "{{ doc('ab_posterior_pooled_lift_upper') }}"
      - name: differs_from_rest
        data_type: boolean
        description: "{{ doc('ab_posterior_differs_from_rest') }}"
      - name: contribution
        data_type: double
        description: "{{ doc('ab_posterior_contribution') }}"
      - name: adjusted_mean
        data_type: double
        description: "{{ doc('ab_posterior_adjusted_mean') }}"
      - name: standard_error
        data_type: double
        description: "{{ doc('ab_posterior_standard_error') }}"
      - name: variance_reduction
        data_type: double
        description: "{{ doc('ab_posterior_variance_reduction') }}"
      - name: extra_traffic_equivalent
        data_type: double
        description: "{{ doc('ab_posterior_extra_traffic_equivalent') }}"
      - name: credible_level
        data_type: double
        description: "{{ doc('ab_credible_level') }}"
      - name: numerator
        data_type: string
        description: "{{ doc('ab_posterior_numerator') }}"
      - name: denominator
        data_type: string
        description: "{{ doc('ab_posterior_denominator') }}"
      - name: denominator_mean
        data_type: double
        description: "{{ doc('ab_posterior_denominator_mean') }}"
      - name: quantile
        data_type: double
        description: "{{ doc('ab_posterior_quantile') }}"
      - name: clusters
        data_type: bigint
        description: "{{ doc('ab_posterior_clusters') }}"
