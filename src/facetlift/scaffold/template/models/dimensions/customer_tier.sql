-- A dimension model: unit_id, valid_from, and a column for each dimension.
-- To add one, copy this file and list its name under ab_dimension_models in dbt_project.yml.
select
    customer_id as unit_id,
    -- Each unit gets the tier that it had when first exposed. Select null for a value that never changes.
    changed_at as valid_from,
    tier
from {{ ref('tier_changes_file') }}
