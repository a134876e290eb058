{{ config(tags='ab_incremental') }}
-- An experiment's rows change only with its rows of {{ ref('int_ab__shown_metrics') }}.

select
    experiment_id,
    metric,
    variation,
    within_dimension as dimension_a,
    within_segment as segment_a,
    dimension as dimension_b,
    segment as segment_b,
    successes,
    failures,
    {{ ab_list_measures() | join(', ') }}
from {{ ref('int_ab__labelled_cells') }} as cells
where grain = 'pair'
