{{ config(post_hook="{{ ab_drop_unused() }}") }}

select
    experiment_id,
    metric,
    dimension,
    segment,
    variation,
    is_control,
    is_other,
    segment_rank,
    units,
    successes,
    failures,
    pending_units,
    is_final
from {{ ref('ab__moments') }}
where kind = 'conversion'
