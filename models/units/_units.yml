models:
  - name: int_ab__events
    config: {materialized: view}
    description: >
      One row for each event on the days that the stale experiments need, from all relations of ab_events.
  - name: int_ab__first_exposures
    description: >
      One row for each stale experiment and unit, with the exposure from which it counts and its dimensions' values.
  - name: int_ab__aliases
    description: >
      One row for each stale experiment, and each other id and unit type whose events one of its units owns.
  - name: int_ab__activations
    description: >
      One row for each unit that did its experiment's activation event in time.
  - name: int_ab__eligible_units
    config: {materialized: view}
    description: >
      One row for each unit that counts, with the start of its clock.
  - name: int_ab__segments
    description: >
      One row for each logged value that belongs to a top segment of a stale experiment.
  - name: int_ab__units
    description: >
      One row for each unit that counts, with its segments as indexes.
  - name: int_ab__enrollment
    description: >
      One row for each variation and day of history, and for the current result, with the units exposed by then.
  - name: int_ab__unit_diagnostics
    description: >
      One row for each count that a health check needs of the units, such as those with tied values. `subject` says
      which.
