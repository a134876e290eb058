-- noqa: disable=RF02,ST05
{{ config(tags='ab_batched') }}
{% set plan, current_day = ab_read_plan(), ab_get_current_day() %}
{% set segment = 'experiment_index, slot_index, variation_index, dimension_b, segment_b' %}
{% set so_far = 'over (partition by ' ~ segment ~ ', cluster_id, unit_id order by first_day)' %}
{% set by_value = 'over (partition by ' ~ segment ~ ', day_index order by event_value)' %}
{% set events %}
    (
        select
            events.experiment_index, events.slot_index, events.variation_index, events.cluster_id, events.unit_id,
            events.bucket, events.event_value, events.unit_events,
            dimensions.dimension_index as dimension_b,
            {{ ab_pick_column('events.segment_', 'dimensions.dimension_index', plan.dimensions, 1) }} as segment_b,
            case when dimensions.dimension_index = 0 then events.day_index else {{ current_day }} end as first_day
        from {{ ref('int_ab__quantile_events') }} as events
        inner join {{ ab_select_plan('dimension') }} as dimensions on events.experiment_index = dimensions.experiment_index
        where {{ ab_is_in_batch('events.experiment_index') }}
    )
{% endset %}

with distinct_values as (
    select
        {{ segment }}, day_index, quantile, all_events, event_value,
        min(lower_events) {{ by_value }} + sum(count(*)) {{ by_value }} as events_so_far,
        lead(event_value) {{ by_value }} as next_value
    from {{ events }} as events
    inner join (
        select * from {{ ref('int_ab__quantile_ranges') }} as ranges
        where {{ ab_is_in_batch() }}
    ) as ranges using ({{ segment }}, bucket)
    where first_day <= day_index
    group by {{ segment }}, day_index, quantile, all_events, lower_events, event_value
),

-- The slack is for rounding: 0.07 * 100 is a little over 7.
estimates as (
    select {{ segment }}, day_index, all_events, min(event_value) as quantile_value
    from distinct_values
    where events_so_far >= quantile * all_events - 0.000001
    group by {{ segment }}, day_index, all_events
),

-- A sender, which is a unit or a cluster, has d events, of which a are above the quantile. History uses today's.
sender_days as (
    select
        {{ segment }}, cluster_id, unit_id, first_day,
        {{ ab_cast('count(case when event_value > quantile_value then 1 end)', 'double') }} as a,
        coalesce(max(unit_events), count(*)) as d,
        max(unit_events) is not null as is_pruned
    from {{ events }} as events
    inner join (
        select * from estimates
        where day_index = {{ current_day }}
    ) as thresholds
        using ({{ segment }})
    where event_value > quantile_value or unit_events is null
    group by {{ segment }}, cluster_id, unit_id, first_day
),

-- What each day adds to the senders' sums of squares and products.
changes as (
    select
        {{ segment }}, first_day,
        sum(a) as a,
        sum(a * a + 2 * a * earlier_a) as aa,
        sum(a * d + a * earlier_d + d * earlier_a) as ad,
        sum(case when not is_pruned then d * d + 2 * d * earlier_d end) as dd,
        nullif(count(case when not is_pruned and earlier_d = 0 then 1 end), 0) as senders
    from (
        select
            *,
            sum(a) {{ so_far }} - a as earlier_a,
            sum(d) {{ so_far }} - d as earlier_d
        from sender_days
        where dimension_b = 0 and not is_pruned
        union all
        select
            *,
            0 as earlier_a,
            0 as earlier_d
        from sender_days
        where dimension_b > 0 or is_pruned
    ) as running_totals
    group by {{ segment }}, first_day
),

sums as (
    select
        {{ segment }},
        day_index,
        {{ ab_repeat('sum(#) as #', ['a', 'aa', 'ad', 'dd']) }}
        sum(senders) as senders
    from estimates
    inner join changes using ({{ segment }})
    where first_day <= day_index
    group by {{ segment }}, day_index
),

-- Where events were pruned, the cell's own moments are those of d.
totals as (
    select
        {{ segment }}, day_index, quantile_value, all_events, aa, ad,
        coalesce(a, 0) / all_events as share_above,
        coalesce(dd, round(coalesce(sample_variance, 0) * (units - 1) + units * sample_mean * sample_mean)) as dd,
        coalesce(senders, nonzero_units) as senders
    from estimates
    left join sums using ({{ segment }}, day_index)
    inner join (
        select * from {{ ref('int_ab__cells') }} as cells
        where dimension_a = 0 and {{ ab_is_in_batch() }}
    ) as cells using ({{ segment }}, day_index)
),

-- The events, over their design effect. With all of them on one side, nothing shows how alike a sender's events are,
-- so they count as one.
designs as (
    select
        {{ segment }}, day_index, quantile_value,
        case
            when share_above in (0, 1) or senders = 1 then all_events * all_events / dd
            else all_events / greatest(
                (aa - 2 * share_above * ad + share_above * share_above * dd) * senders / (senders - 1)
                / (all_events * share_above * (1 - share_above)),
                1
            )
        end as effective_events
    from totals
),

-- How far each value's rank is from the quantile's, in standard errors.
distances as (
    select
        *,
        sqrt(quantile * (1 - quantile) / effective_events) as rank_error,
        greatest(
            abs(events_so_far / all_events - quantile) / sqrt(quantile * (1 - quantile) / effective_events), 1.25
        ) as z
    from distinct_values
    inner join designs using ({{ segment }}, day_index)
)

-- The error is the slope over two standard errors on each side, unless a jump between tied values is larger.
select
    {{ segment }}, day_index, quantile_value, effective_events,
    greatest(
        (
            min(case when events_so_far >= least(quantile + 2 * rank_error, 1) * all_events - 1e-6 then event_value end)
            - min(case when events_so_far >= (quantile - 2 * rank_error) * all_events - 1e-6 then event_value end)
        ) / 4,
        coalesce(max(case when z <= 4.000000001 then (next_value - event_value) / greatest(z, z * z / 2) end), 0)
    ) as quantile_error
from distances
group by {{ segment }}, day_index, quantile_value, effective_events
