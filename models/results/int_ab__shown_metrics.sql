-- The labels apply only to the cells that they were written for, which a run that stopped early may not have stored.
select
    metrics.experiment_key,
    metrics.metric_key,
    {{ ab_repeat('metrics.#', [
        'experiment_id', 'experiment_name', 'metric', 'metric_label', 'kind', 'direction', 'is_primary', 'is_guardrail',
        'numerator', 'denominator', 'quantile', 'cap', 'is_final', 'final_day', 'error_day', 'has_unknown_attribute',
        'credible_level', 'dimension_count', 'labels_hash',
    ]) }}
    metrics.fingerprint
from {{ ab_select_results('metric') }} as metrics
inner join {{ ref('ab__tallies') }} as tallies
    on metrics.experiment_key = tallies.experiment_key and metrics.fingerprint = tallies.fingerprint
where tallies.grain = 'experiment'
