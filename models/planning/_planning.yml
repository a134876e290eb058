models:
  - name: int_ab__config
    config: {materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"}
    description: >
      The validated settings and definitions, as rows of JSON. Every output depends on it, so a bad definition, a
      wrong library version or a failed self-check replaces none.
  - name: int_ab__refresh
    config: {materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"}
    description: >
      The refresh plan: one row for each record that the counting models join, and the layout from which they are
      generated. `record_type` says what a row is.
  - name: int_ab__plan
    config: {materialized: view, access: protected}
    description: >
      One row for each experiment. `is_stale` says whether the last run recomputed it.
