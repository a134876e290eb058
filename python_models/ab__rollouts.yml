version: 2

models:
  - name: ab__rollouts
    config:
      materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"
    description: >
      One row per segment of the chosen dimension, for each experiment whose action is ship_to_segments:
      which variation to give that segment, and the lift to expect there.
    data_tests:
      - facetlift.ab_unique_key:
          arguments:
            columns: [experiment_id, segment]
      - facetlift.ab_holds:
          name: ab__rollouts_lift_is_inside_its_interval
          arguments:
            expression: expected_lift is null or expected_lift between expected_lift_lower and expected_lift_upper
    columns:
      - name: experiment_id
        description: The experiment.
      - name: experiment_name
        description: Its display name.
      - name: metric
        description: Its primary metric, on which the plan is made.
      - name: dimension
        description: The dimension to split by. It is rollout_dimension in ab__decisions.
      - name: dimension_label
        description: The dimension's display name.
      - name: segment
        description: One of its segments, as in ab__posteriors. `other` stands for every value not listed.
      - name: variation
        description: The variation to give this segment, which may be the control.
      - name: is_control
        description: That variation is the control.
      - name: segment_rank
        description: The segment's place in its dimension, as in ab__posteriors.
      - name: segment_share
        description: The segment's share of the experiment's units, all arms together.
      - name: expected_lift
        description: >
          The lift to expect in this segment from that variation, allowing for luck and for having chosen it.
          Signed like lift, and 0 for the control.
      - name: expected_lift_lower
        description: The lower end of its credible interval.
      - name: expected_lift_upper
        description: The upper end of its credible interval.
