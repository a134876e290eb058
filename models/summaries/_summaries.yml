models:
  - name: int_ab__dimension_intervals
    description: >
      One row for each period in which a unit's values in a dimension model hold, for each unit type of the
      experiments.
  - name: int_ab__exposure_days
    description: >
      One row for each logged experiment, variation and day, with the number and checksum of its exposures.
  - name: int_ab__event_days
    description: >
      One row for each relation, logged event, unit type and day, with the number and checksum of its events, and
      their number in each hour.
  - name: int_ab__attribute_summary
    description: >
      One row for each day of a dimension model, each unit type of the identities, and each logged value that a filter
      allows.
