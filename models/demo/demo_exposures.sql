{{ config(materialized='view') }}

with visitors as (
    select * from {{ ref('demo_visitors') }}
),

visits as (
    select
        experiment_id,
        unit_id,
        variation,
        platform,
        channel,
        language,
        arrival_second as visit_second
    from visitors

    union all

    -- Regulars come back the next day by typing the address. Only their first visit counts.
    select
        experiment_id,
        unit_id,
        variation,
        platform,
        'direct' as channel,
        language,
        arrival_second + 86400 as visit_second
    from visitors
    where is_regular
)

select
    experiment_id,
    unit_id,
    variation,
    {{ facetlift.ab_to_timestamp('(visit_second * 1000000)') }} as exposed_at,
    platform,
    channel,
    language
from visits
