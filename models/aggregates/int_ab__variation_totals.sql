{% set layout = ab_read_plan().layout %}

select
    {{ ab_select_columns(layout.statistics, 'double') }}
    experiment_index,
    variation_index
from {{ ref('int_ab__outcomes') }} as outcomes
group by experiment_index, variation_index
