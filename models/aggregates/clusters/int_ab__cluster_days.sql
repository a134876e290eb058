{{ config(tags='ab_batched') }}
{% set plan = ab_read_plan() %}
{% set variables = plan.layout.variables %}
{% set key = 'experiment_index, variation_index, slot_index' %}
{% set so_far = 'over (partition by ' ~ key ~ ', cluster_id order by day_index)' %}

with slots as (
    select
        experiment_index,
        slot_index,
        has_denominator,
        span_us,
        first_clock_us,
        last_clock_us
    from {{ ab_select_plan('slot', 'is_clustered') }} as slots
),

units as (
    select
        units.variation_index,
        units.cluster_id,
        units.clock_us,
        slots.*
    from {{ ref('int_ab__units') }} as units
    inner join {{ ab_broadcast('slots') }} as slots on units.experiment_index = slots.experiment_index
    where units.clock_us >= slots.first_clock_us and {{ ab_is_in_batch('units.experiment_index') }}
),

-- A unit adds to its cluster's size on the day that it is complete. A mean for each unit is a ratio too, whose
-- denominator is that size.
changes as (
    select
        {{ key }}, cluster_id, {{ ab_to_day('clock_us + span_us - 1') }} as day_index,
        {% for variable in variables %}
            {{ 'case when has_denominator then 0 else 1 end' if variable == 'd' else 0 }} as {{ variable }},
        {% endfor %}
        1 as unit_count
    from units
    where clock_us <= last_clock_us
    union all
    select
        {{ key }}, cluster_id, day_index,
        {{ ab_repeat('coalesce(#, 0) - coalesce(previous_#, 0) as #', variables) }}
        0 as unit_count
    from {{ ref('int_ab__outcome_changes') }} as outcome_changes
    where {{ 'cluster_id is not null' if plan.stale.has_clusters else 'false' }}
),

totals as (
    select
        {{ key }}, day_index,
        {{ ab_repeat('sum(sum(#)) ' ~ so_far ~ ' as #, sum(#) as added_#', variables) }}
        row_number() {{ so_far }} = 1 as is_new
    from changes
    group by {{ key }}, cluster_id, day_index
)

-- What each day adds to the sums of the clusters' totals and of their products.
select
    {{ key }}, day_index,
    {{ ab_repeat('sum(added_#) as cluster_sum_#', variables) }}
    {% for u, v in plan.layout.products %}
        sum({{ u }} * {{ v }} - ({{ u }} - added_{{ u }}) * ({{ v }} - added_{{ v }}))
            as cluster_product_{{ u }}{{ v }},
    {% endfor %}
    count(case when is_new then 1 end) as clusters,
    0 as covered_clusters
from totals
group by {{ key }}, day_index

union all

select
    {{ key }}, day_index,
    {{ ab_repeat('0 as cluster_sum_#', variables) }} {{ ab_repeat('0 as cluster_product_#', plan.layout.products) }}
    0 as clusters,
    count(*) as covered_clusters
from (
    select {{ key }}, {{ ab_to_day('min(clock_us)') }} as day_index from units
    group by {{ key }}, cluster_id
) as first_days
group by {{ key }}, day_index
