models:
  - name: ab__tallies
    config: {access: public, docs: {show: true}, transient: false}
    description: >
      Every aggregate of every experiment. `grain` says whether a row is a segment, a pair of segments, a day of
      history or the experiment's state. A result that `is_kept` has outlived its sources and exists nowhere else:
      docs/kept-results.md describes the format, and how to back it up.
  - name: int_ab__results
    config: {materialized: "{{ 'ab_table' if dbt_version < '2' else 'table' }}"}
    description: >
      Which new cells replace stored ones, and the states, labels and findings that go with them. `record_type` says
      what a row is.
  - name: int_ab__shown_metrics
    config: {materialized: view}
    description: >
      One row for each stored metric that its experiment still has, with today's labels.
  - name: int_ab__labelled_cells
    config: {materialized: view}
    description: >
      One row for each stored cell of those metrics, with today's labels.
  - name: int_ab__daily_moments
    config: {materialized: view}
    description: >
      One row for each variation, metric and day of history, with the columns of ab__moments.
