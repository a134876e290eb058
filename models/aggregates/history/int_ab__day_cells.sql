-- noqa: disable=RF02,ST05
{% set layout = ab_read_plan().layout %}
{% set key = 'experiment_index, variation_index, slot_index' %}
{% set sums = ab_list_sums(layout) %}
{% set cluster_sums = (
    ab_repeat('cluster_sum_#', layout.variables) ~ ab_repeat('cluster_product_#', layout.products) ~ 'clusters, covered_clusters'
).split(', ') %}
{% set measures = ['covered_units', 'units'] + sums + cluster_sums %}
{% set types = dict(zip(measures, ['double'] * measures | length)) %}
{% set picked = {} %}
{% for name in sums %}
    {% do picked.update({name: ab_pick_by_slot(layout.slots | rejectattr('is_cumulative') | list, 'terms', name)}) %}
{% endfor %}

with slots as (
    select
        experiment_index,
        slot_index,
        has_covariate,
        has_denominator,
        is_clustered
    from {{ ab_select_plan('slot') }} as slots
),

cohorts as (
    select * from {{ ref('int_ab__sums') }} as sums
    inner join slots using (experiment_index)
    where sums.clock_day is not null
),

-- A cohort is pending from its clock's day, and counts from the day that it is complete. Each day of history has a row
-- that adds nothing, on which to read the running totals.
changes as (
    select {{ key }}, clock_day as day_index, false as is_result, {{ ab_select_typed(types, expressions={
        'covered_units': ab_pick_by_slot(layout.slots, 'terms', 'covered_units'),
    }) }}
    from cohorts
    union all
    select
        {{ key }},
        case slot_index
            when -1 then clock_day
        {% for slot in layout.slots %}
                when {{ slot.index }} then {{ slot.complete_day }}
            {% endfor %}
        end as day_index,
        false as is_result,
        {{ ab_select_typed(types, expressions=dict(picked, units=ab_pick_by_slot(layout.slots, 'terms', 'units'))) }}
    from cohorts
    union all
    select {{ key }}, day_index, false as is_result, {{ ab_select_typed(types, sums) }}
    from {{ ref('int_ab__cumulative_sums') }} as cumulative_sums
    union all
    select {{ key }}, day_index, false as is_result, {{ ab_select_typed(types, cluster_sums) }}
    from {{ ref('int_ab__cluster_days') }} as cluster_days
    union all
    select {{ key }}, day_index, true as is_result, {{ ab_select_typed(types) }}
    from {{ ref('int_ab__enrollment') }} as enrollment
    inner join slots using (experiment_index)
    where day_index < {{ ab_get_current_day() }}
),

running_sums as (
    select
        {{ key }},
        day_index,
        {{ ab_repeat('sum(coalesce(sum(#), 0)) over (partition by ' ~ key ~ ' order by day_index) as #', measures) }}
        count(case when is_result then 1 end) > 0 as is_result
    from changes
    group by {{ key }}, day_index
),

sums as (
    select
        running_sums.*,
        {% for variable in layout.variables %}
            {{ ab_pick_by_slot(layout.slots, 'statistics', 'center_' ~ variable)
                | replace('slot_index', 'slots.slot_index') }}
                as center_{{ variable }},
        {% endfor %}
        {% for u, v in layout.products %}
            {% set within = '(cluster_product_%s%s - cluster_sum_%s / nullif(clusters, 0) * cluster_sum_%s)'
                % (u, v, u, v) %}
            case when abs{{ within }} > 1e-12 * abs(cluster_product_{{ u }}{{ v }}) then {{ within }} else 0 end
            / nullif(clusters - 1, 0) as cluster_covariance_{{ u }}{{ v }},
        {% endfor %}
        slots.has_covariate,
        slots.has_denominator,
        slots.is_clustered
    from running_sums
    inner join slots
        on running_sums.experiment_index = slots.experiment_index and running_sums.slot_index = slots.slot_index
    left join {{ ref('int_ab__variation_totals') }} as variation_totals
        on
            running_sums.experiment_index = variation_totals.experiment_index
            and running_sums.variation_index = variation_totals.variation_index
    where running_sums.is_result
)

select
    experiment_index,
    0 as dimension_a,
    1 as segment_a,
    0 as dimension_b,
    1 as segment_b,
    variation_index,
    slot_index,
    day_index,
    {{ ab_select_moments(layout) }}
from sums
