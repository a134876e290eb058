-- One row for each time a unit saw an experiment.
select * from {{ ref('exposures_file') }}
