{{ config(tags='ab_batched', post_hook="{{ ab_check_source('events') }}") }}
{% set layout = ab_read_plan().layout %}
{% set has_days = layout.slots | selectattr('is_cumulative') | list %}
{% set unit = 'experiment_index, unit_id, variation_index, cluster_id, clock_us' %}

-- A unit has one row for all its events, whose event_day is null. Without a window its outcome grows from day to day,
-- so for history it also has a row for each day with such an event.
with events as (
    select
        *,
        case
            when is_cumulative then greatest(occurred_day, {{ ab_to_day('clock_us') }}) else {{ ab_get_current_day() }}
        end as event_day
    from {{ ref('int_ab__matched_events') }} as matched
),

totals as (
    select
        {{ unit }},
        {{ ab_select_columns(layout.totals) }}
        {{ 'event_day' if has_days else 'cast(null as int) as event_day' }}
    from events
    group by {{ 'grouping sets ((%s), (%s, event_day))' % (unit, unit) if has_days else unit }}
)

select * from totals
where event_day is null or event_day < {{ ab_get_current_day() }}
