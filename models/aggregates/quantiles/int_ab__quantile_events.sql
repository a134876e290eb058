-- noqa: disable=RF02,ST05
{{ config(tags='ab_batched', post_hook="{{ ab_check_source('events', 'quantile_selectors') }}") }}
{% set plan = ab_read_plan() %}
{% set arm = 'experiment_index, slot_index, variation_index' %}

-- With a window and no clusters, a unit has all its events in one cell on one day. Then their number is known, and
-- only those from the lowest range up are needed.
with lower_bounds as (
    select {{ arm }}, min(bucket) as lowest_bucket, not is_cumulative and not is_clustered as is_pruned
    from {{ ref('int_ab__quantile_ranges') }} as ranges
    inner join (
        select
            experiment_index,
            slot_index,
            is_cumulative,
            is_clustered
        from {{ ab_select_plan('slot') }} as slots
    ) as slots using (experiment_index, slot_index)
    group by {{ arm }}, is_cumulative, is_clustered
),

events as (
    select * from {{ ab_select_quantile_events(plan) }} as events
    inner join {{ ab_broadcast('lower_bounds') }} as lower_bounds using ({{ arm }})
    where events.bucket >= lower_bounds.lowest_bucket or not lower_bounds.is_pruned
)

select
    {{ arm }},
    {{ ab_repeat('events.segment_#', plan.dimensions) }}
    events.cluster_id,
    case when events.cluster_id is null then unit_id end as unit_id,
    events.day_index,
    events.bucket,
    events.event_value,
    case when events.is_pruned then units.unit_events end as unit_events
from events
inner join {{ ab_select_event_counts(plan.layout) }} as units using ({{ arm }}, unit_id)
