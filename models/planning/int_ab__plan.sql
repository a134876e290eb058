select
    experiment_index,
    experiment_key,
    is_stale
from {{ ref('int_ab__refresh') }}
where record_type = 'experiment'
