-- depends_on: {{ ref('ab__tallies') }}

select
    experiment_id,
    experiment_name,
    control_variation,
    primary_metric,
    window_hours,
    started_at,
    first_exposed_at,
    ended_at,
    planned_days,
    min_lift,
    owner,
    decision,
    as_of,
    credible_level,
    prior_sd,
    evsi_tolerance,
    export_dir,
    package_version
from {{ ab_select_results('experiment') }} as experiments
