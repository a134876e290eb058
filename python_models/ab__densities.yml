version: 2

models:
  - name: ab__densities
    config:
      materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"
      tags: ab_incremental
    description: >
      One row per point of each posterior curve in ab__posteriors, for drawing: 33 evenly spaced points over
      the middle 99.9% of `mean`, without CUPED. A variation with no units or no spread has no curve.
    data_tests:
      - facetlift.ab_unique_key:
          name: ab__densities_key
          arguments:
            columns: [experiment_id, metric, dimension, segment, variation, point]
      - facetlift.ab_holds:
          name: ab__densities_in_range
          arguments:
            expression: >
              point between 1 and 33 and density > 0
              and (value between 0 and 1 or (kind != 'conversion' and value is not null))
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
      - name: point
        data_type: bigint
        description: "The point's place along its curve, from 1 to 33."
      - name: value
        data_type: double
        description: "The rate, or the mean per unit: the horizontal axis."
      - name: density
        data_type: double
        description: "The posterior density at `value`: the vertical axis. The area under a curve is about 1."
