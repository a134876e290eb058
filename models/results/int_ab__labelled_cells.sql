select
    {{ ab_repeat('metrics.#', [
        'experiment_id', 'experiment_name', 'metric', 'metric_label', 'kind', 'direction', 'is_primary', 'is_guardrail',
        'numerator', 'denominator', 'quantile', 'cap', 'has_unknown_attribute', 'credible_level', 'dimension_count',
    ]) }}
    {{ ab_repeat('tallies.#', ab_list_measures() + [
        'grain', 'is_other', 'segment_rank', 'exposed_units', 'exposed_clusters', 'mixed_units', 'seen_units',
    ]) }}
    variations.variation,
    variations.is_control,
    variations.weight,
    a.dimension as within_dimension,
    tallies.segment_a as within_segment,
    b.dimension,
    b.dimension_label,
    tallies.segment_b as segment,
    cast({{ ab_to_timestamp('cast(tallies.day_no as bigint) * 86400000000') }} as date) as as_of_date,
    case when metrics.kind = 'conversion' then tallies.nonzero_units end as successes,
    case when metrics.kind = 'conversion' then tallies.units - tallies.nonzero_units end as failures,
    case when tallies.day_no is null then metrics.is_final else coalesce(tallies.day_no = metrics.final_day, false) end
        as is_final,
    coalesce(coalesce(tallies.day_no, {{ ab_get_current_day() }}) >= metrics.error_day, false) as has_data_error
from {{ ref('ab__tallies') }} as tallies
inner join {{ ab_broadcast(ref('int_ab__shown_metrics')) }} as metrics
    on tallies.experiment_key = metrics.experiment_key and tallies.metric_key = metrics.metric_key
inner join {{ ab_select_results('variation') }} as variations
    on tallies.experiment_key = variations.experiment_key and tallies.variation_key = variations.variation_key
{% for side in ['a', 'b'] %}
    inner join {{ ab_select_results('dimension') }} as {{ side }}
        on
            tallies.experiment_key = {{ side }}.experiment_key
            and tallies.dimension_{{ side }} = {{ side }}.dimension_key
{% endfor %}
-- History stops on the day that the result became final.
where coalesce(tallies.day_no <= metrics.final_day, true)
