version: 2

models:
  - name: ab__health
    config:
      materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"
    description: >
      One row per finding about the data or the definitions. No rows means that nothing was found. An error
      withholds its experiment's verdicts, and `segment_ratio` its dimension's.
    data_tests:
      - facetlift.ab_unique_key:
          name: ab__health_key
          arguments:
            columns: [experiment_id, metric, dimension, check_name, message]
      - facetlift.ab_holds:
          name: ab__health_in_range
          arguments:
            expression: >
              severity in ('error', 'warning') and length(check_name) > 0 and length(message) > 0
              and coalesce(affected_units, 0) >= 0
    columns:
      - name: experiment_id
        data_type: string
        description: "The experiment. Null for a finding about a whole input."
      - name: metric
        data_type: string
        description: "The metric, where the finding concerns only one."
      - name: dimension
        data_type: string
        description: "The dimension, where the finding concerns only one."
      - name: check_name
        data_type: string
        description: "The kind of finding, such as `sample_ratio`."
      - name: severity
        data_type: string
        description: "`error`, which withholds the experiment's verdicts, or `warning`."
      - name: affected_units
        data_type: bigint
        description: "How many units the finding concerns, or rows for rows that cannot be used. Null where that has no meaning."
      - name: message
        data_type: string
        description: "What was found, and what to do about it."
