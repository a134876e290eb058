groups:
  - name: facetlift
    owner: {name: facetlift}

models:
  - name: stg_ab__inputs
    description: >
      One row that describes the run's vars and sources as JSON, and one row of text cells for each definition.
  - name: stg_ab__stored
    description: >
      One row for each experiment's state in ab__tallies, and one for each error in ab__health, as the last run left
      them.
  - name: stg_ab__exposures
    config: {materialized: view}
    description: >
      One row for each row of ab_exposures, typed. Columns that end in `_us` are microseconds since 1970 UTC.
  - name: stg_ab__identities
    config: {materialized: view}
    description: >
      One row for each row of ab_identities, with normalized unit types.
  - name: int_ab__self_check
    description: >
      One row for each known input of a dialect macro, with this warehouse's answer and the right one. int_ab__config
      stops the run if any two differ.
