{% set plan, current_day = ab_read_plan(), ab_get_current_day() %}
{% set types = {
    'experiment_index': 'int', 'variation_index': 'int', 'day_index': 'int', 'exposed_units': 'bigint',
    'exposed_clusters': 'bigint', 'mixed_units': 'bigint', 'counted_units': 'bigint', 'units_past_start': 'bigint',
    'first_exposed_us': 'bigint', 'last_clock_us': 'bigint',
} %}
{% set keys = ['experiment_index', 'variation_index', 'day_index'] %}

with exposures as (
    select
        experiment_index,
        seen_variation_index,
        variation_index,
        seen_day,
        mixed_day,
        exposed_day,
        count(*) as unit_count,
        min(case when has_entered then exposed_us end) as exposed_us
    from (
        select
            *,
            {{ ab_to_day('exposed_us') }} as exposed_day
        from {{ ref('int_ab__first_exposures') }} as first_exposures
    ) as dated
    group by experiment_index, seen_variation_index, variation_index, seen_day, mixed_day, exposed_day
),

changes as (
    -- A unit is seen for the first time.
    select {{ ab_select_typed(types, keys, {
        'variation_index': 'seen_variation_index', 'day_index': 'seen_day', 'exposed_units': 'unit_count',
    }) }}
    from exposures
    union all
    -- It has the exposure from which it counts, perhaps in another variation.
    select {{ ab_select_typed(types, keys, {'day_index': 'exposed_day', 'first_exposed_us': 'exposed_us'}) }}
    from exposures
    union all
    -- It sees a second variation.
    select {{ ab_select_typed(types, keys[:1], {'day_index': 'mixed_day', 'mixed_units': 'unit_count'}) }}
    from exposures
    where mixed_day is not null
    union all
    -- It meets the conditions and is activated.
    select {{ ab_select_typed(types, keys, {
        'counted_units': 'count(*)', 'units_past_start': 'count(case when is_past_start then 1 end)',
        'last_clock_us': 'max(clock_us)',
    }) }}
    from (select
        *,
        {{ ab_to_day('exposed_us') }} as day_index
    from {{ ref('int_ab__units') }} as units) as dated
    group by experiment_index, variation_index, day_index
    union all
    -- A cluster is seen for the first time.
    select {{ ab_select_typed(types, keys, {'exposed_clusters': 'count(*)'}) }}
    from (
        select
            experiment_index,
            seen_variation_index as variation_index,
            min(seen_day) as day_index
        from {{ ref('int_ab__first_exposures') }} as first_exposures
        where cluster_id is not null
        group by experiment_index, seen_variation_index, cluster_id
    ) as clusters
    group by experiment_index, variation_index, day_index
),

spans as (
    select
        experiments.experiment_index,
        experiments.is_clustered,
        experiments.last_history_day,
        min(changes.day_index) as first_day,
        min(changes.first_exposed_us) as first_exposed_us
    from {{ ab_select_stale_experiments() }} as experiments
    left join changes
        on experiments.experiment_index = changes.experiment_index and experiments.opened_day <= changes.day_index
    group by experiments.experiment_index, experiments.is_clustered, experiments.last_history_day
),

days as (
    select
        spans.*,
        cast(spans.last_history_day - numbers.n as int) as day_index
    from spans
    inner join {{ ab_generate_series(plan.max_history_days) }} as numbers
        on numbers.n <= spans.last_history_day - spans.first_day
    union all
    select
        *,
        {{ current_day }} as day_index
    from spans
),

daily_changes as (
    select
        experiment_index,
        variation_index,
        day_index,
        {{ ab_repeat(
        'sum(#) as #', ['exposed_units', 'exposed_clusters', 'mixed_units', 'counted_units', 'units_past_start']
    ) }}
        max(last_clock_us) as last_clock_us
    from changes
    group by experiment_index, variation_index, day_index
)

{% set is_own = 'so_far.variation_index = variations.variation_index' %}
-- Counting rule 8: a variation has rows if it is defined, or from the day of its first unit.
select
    days.experiment_index,
    variations.variation_index,
    days.day_index,
    days.first_exposed_us,
    {% for name in ['exposed_units', 'counted_units', 'units_past_start'] %}
        cast(coalesce(sum(case when {{ is_own }} then so_far.{{ name }} end), 0) as bigint) as {{ name }},
    {% endfor %}
    cast(case
        when days.is_clustered then coalesce(sum(case when {{ is_own }} then so_far.exposed_clusters end), 0)
    end as bigint) as exposed_clusters,
    max(case when {{ is_own }} then so_far.last_clock_us end) as last_clock_us,
    cast(coalesce(sum(so_far.mixed_units), 0) as bigint) as mixed_units,
    cast(coalesce(sum(so_far.exposed_units), 0) as bigint) as seen_units
from days
inner join {{ ab_select_plan('variation', '(is_listed or is_defined)') }} as variations
    on days.experiment_index = variations.experiment_index
left join daily_changes as so_far
    on days.experiment_index = so_far.experiment_index and days.day_index >= so_far.day_index
group by
    days.experiment_index, days.day_index, days.first_exposed_us, days.is_clustered,
    variations.variation_index, variations.is_defined
having variations.is_defined or count(case when {{ is_own }} then 1 end) > 0
