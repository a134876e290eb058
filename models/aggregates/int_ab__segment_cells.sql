{% set layout = ab_read_plan().layout %}
{% set location = 'experiment_index, dimension_a, segment_a, dimension_b, segment_b' %}

with variations as (
    select
        experiment_index,
        variation_index
    from {{ ref('int_ab__enrollment') }} as enrollment
    where day_index = {{ ab_get_current_day() }}
),

dimensions as (
    select
        experiment_index,
        dimension_index
    from {{ ab_select_plan('dimension') }} as dimensions
),

locations as (
    select {{ location }} from {{ ref('int_ab__sums') }} as sums
    union distinct
    select
        experiment_index,
        0 as dimension_a,
        1 as segment_a,
        0 as dimension_b,
        1 as segment_b
    from variations
),

-- Counting rule 8: every variation has a row in every segment.
grid as (
    select
        locations.*,
        variations.variation_index
    from locations
    inner join variations on locations.experiment_index = variations.experiment_index
    inner join dimensions as a
        on locations.experiment_index = a.experiment_index and locations.dimension_a = a.dimension_index
    inner join dimensions as b
        on locations.experiment_index = b.experiment_index and locations.dimension_b = b.dimension_index
),

slots as (
    select
        experiment_index,
        slot_index,
        quantile,
        has_covariate,
        has_denominator,
        is_clustered
    from {{ ab_select_plan('slot') }} as slots
),

-- Only here does a row become one for each metric.
sums as (
    select
        {{ location }},
        variation_index,
        slots.slot_index,
        {% for name in ['covered_units', 'units'] + ab_list_sums(layout) %}
            {{ ab_pick_by_slot(layout.slots, 'terms', name) }} as {{ name }},
        {% endfor %}
        {% for variable in layout.variables %}
            {{ ab_pick_by_slot(layout.slots, 'statistics', 'center_' ~ variable) }} as center_{{ variable }},
        {% endfor %}
        {% set covariances = ab_repeat('cluster_covariance_#', layout.products) %}
        {% for name in (covariances ~ 'clusters, covered_clusters').split(', ') %}
            {{ ab_pick_by_slot(layout.slots, 'cluster_terms', name) }} as {{ name }},
        {% endfor %}
        slots.has_covariate,
        slots.has_denominator,
        slots.is_clustered
    from grid
    left join {{ ref('int_ab__sums') }} as sums using ({{ location }}, variation_index)
    left join {{ ref('int_ab__cluster_sums') }} as cluster_sums using ({{ location }}, variation_index)
    left join {{ ref('int_ab__variation_totals') }} as variation_totals using (experiment_index, variation_index)
    inner join slots using (experiment_index)
    where dimension_a = 0 or slots.quantile is null
)

select
    {{ location }},
    variation_index,
    slot_index,
    {{ ab_get_current_day() }} as day_index,
    {{ ab_select_moments(layout) }}
from sums
