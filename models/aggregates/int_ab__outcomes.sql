{% set layout = ab_read_plan().layout %}

-- An outcome is null where it is 0, or the unit is pending. A unit without events has no row.
select
    {{ ab_select_columns(layout.outcomes) }}
    {{ ab_repeat('caps.#', layout.caps) }}
    totals.*
from {{ ab_select_unit_totals(layout) }} as totals
inner join {{ ab_broadcast(ref('int_ab__caps')) }} as caps on totals.experiment_index = caps.experiment_index
