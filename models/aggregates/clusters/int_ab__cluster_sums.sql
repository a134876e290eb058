{{ config(tags='ab_batched') }}
{% set plan = ab_read_plan() %}
{% set cell = 'experiment_index, variation_index, dimension_a, segment_a, dimension_b, segment_b' %}

with units as (
    select
        units.*,
        cell_sets.dimension_a,
        {{ ab_pick_column('units.segment_', 'cell_sets.dimension_a', plan.dimensions, 1) }} as segment_a,
        cell_sets.dimension_b,
        {{ ab_pick_column('units.segment_', 'cell_sets.dimension_b', plan.dimensions, 1) }} as segment_b
    from {{ ab_select_unit_outcomes(
        plan.layout, 'units.cluster_id is not null' if plan.stale.has_clusters else 'false'
    ) }} as units
    cross join {{ ab_select_plan('cell_set') }} as cell_sets
),

-- In each cell, a cluster is those of its units that fall there.
clusters as (
    select {{ ab_select_columns(plan.layout.cluster_totals, 'double') }} {{ cell }}
    from units
    group by {{ cell }}, cluster_id
)

select {{ ab_select_columns(plan.layout.cluster_terms, 'double') }} {{ cell }}
from clusters
group by {{ cell }}
