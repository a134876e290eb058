version: 2

models:
  - name: ab__dimension_effects
    config:
      materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"
      tags: ab_incremental
    description: >
      One row per experiment, metric, dimension and variation other than the control. It says which split
      best explains how the lift varies. Some dimension always ranks first: read `prob_effect_varies` too,
      and `differs_from_rest` in ab__posteriors for the segments responsible.
    data_tests:
      - facetlift.ab_unique_key:
          name: ab__dimension_effects_key
          arguments:
            columns: [experiment_id, metric, dimension, variation]
      - facetlift.ab_unique_key:
          name: ab__dimension_effects_rank_is_unique
          arguments:
            columns: [experiment_id, metric, variation, dimension_rank]
      - facetlift.ab_holds:
          name: ab__dimension_effects_probability_in_range
          arguments:
            expression: >
              case
                when status = 'no_data' then prob_effect_varies is null
                else prob_effect_varies between 0 and 1 and segments_compared >= 2
              end
      - facetlift.ab_holds:
          name: ab__dimension_effects_rank_and_status_in_range
          arguments:
            expression: dimension_rank >= 1 and status in ('ok', 'low_data', 'untrusted', 'no_data')
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment.
      - name: metric
        data_type: string
        description: The metric.
      - name: dimension
        data_type: string
        description: The dimension. `overall` has no row.
      - name: variation
        data_type: string
        description: The variation whose lift over the control is compared between segments.
      - name: experiment_name
        data_type: string
        description: The experiment's display name.
      - name: metric_label
        data_type: string
        description: The metric's display name.
      - name: dimension_label
        data_type: string
        description: The dimension's display name.
      - name: is_primary
        data_type: boolean
        description: Whether this is the experiment's primary metric.
      - name: is_guardrail
        data_type: boolean
        description: Whether the metric is a guardrail.
      - name: is_final
        data_type: boolean
        description: Whether the experiment has ended and the metric has no window still open.
      - name: segments_compared
        data_type: bigint
        description: How many of the dimension's segments say anything about the lift.
      - name: status
        data_type: string
        description: >
          `ok`; `low_data` where fewer than two of the segments compared have enough data for a verdict;
          `untrusted` where a finding in ab__health withholds the dimension's verdicts; `no_data` where
          fewer than two segments can be compared.
      - name: prob_effect_varies
        data_type: double
        description: >
          The posterior probability that the lift is not the same in all segments, starting from even odds.
          It is not corrected for daily looks or for the number of dimensions. Null with `no_data`.
      - name: dimension_rank
        data_type: bigint
        description: >
          1 for the dimension with the strongest evidence that the lift varies, within the experiment, metric
          and variation. `untrusted` dimensions follow the others, and `no_data` ones come last.
