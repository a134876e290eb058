-- noqa: disable=RF02,ST05
{{ config(tags='ab_batched', post_hook="{{ ab_check_source('events', 'quantile_selectors') }}") }}
{% set plan = ab_read_plan() %}
{% set arm = 'experiment_index, slot_index, variation_index' %}
{% set cell = arm ~ ', dimension_b, segment_b, day_index' %}

-- A coarse histogram for each day, and for each segment, finds the few values that a quantile's exact value needs.
with histogram as (
    select
        {{ arm }},
        bucket,
        case
            when day_index is not null then 0
        {% for index in plan.dimensions %}
                when segment_{{ index }} is not null then {{ index }}
            {% endfor %}
        end as dimension_b,
        coalesce({{ ab_repeat('segment_#', plan.dimensions) }}1, 1) as segment_b,
        day_index as first_day,
        max(quantile) as quantile,
        count(*) as event_count
    from {{ ab_select_quantile_events(plan) }} as events
    group by
        grouping sets (
            {{ ab_repeat('(' ~ arm ~ ', bucket, segment_#)', plan.dimensions) }}({{ arm }}, bucket, day_index)
        )
),

days as (
    select distinct
        experiment_index,
        day_index
    from {{ ref('int_ab__enrollment') }} as enrollment
),

-- Only the whole experiment has a history.
buckets as (
    select {{ cell }}, bucket, max(quantile) as quantile, {{ ab_cast('sum(event_count)', 'double') }} as event_count
    from histogram
    inner join days using (experiment_index)
    where coalesce(first_day, {{ ab_get_current_day() }}) <= day_index
    group by {{ cell }}, bucket
),

ranked as (
    select
        *,
        sum(event_count) over (partition by {{ cell }} order by bucket) - event_count as lower_events,
        sum(event_count) over (partition by {{ cell }}) as all_events
    from buckets
),

largest_senders as (
    select {{ arm }}, max(unit_events) as max_events
    from {{ ab_select_event_counts(plan.layout) }} as units
    where cluster_id is null
    group by {{ arm }}
    {% if plan.stale.has_clusters %}
        union all
        select distinct {{ arm }}, max(sum(unit_events)) over (partition by {{ arm }}) as max_events
        from {{ ab_select_event_counts(plan.layout) }} as units
        where cluster_id is not null
        group by {{ arm }}, cluster_id
    {% endif %}
)

-- The error needs the values within four standard errors of the quantile's rank. The design effect of a unit's events
-- is at most twice the most that one unit or cluster has, so these buckets hold them all.
select {{ cell }}, bucket, quantile, lower_events, all_events
from ranked
inner join largest_senders using ({{ arm }})
where
    greatest(lower_events - quantile * all_events, quantile * all_events - lower_events - event_count)
    <= 4 * sqrt(quantile * (1 - quantile) * all_events * 2 * max_events) + 1
