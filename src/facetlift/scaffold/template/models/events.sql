-- One row for each thing a unit did.
select * from {{ ref('events_file') }}
