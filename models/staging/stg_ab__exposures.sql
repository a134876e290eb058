-- depends_on: {{ ref('int_ab__config') }}
{% set input = ab_open_sources().exposures %}

-- Names and values stay as logged: they are normalized later, once for each distinct spelling.
select
    {{ ab_read_text(input.columns.experiment_id) }} as raw_experiment,
    {{ ab_read_text(input.columns.variation) }} as raw_variation,
    {{ input.unit_id }} as unit_id,
    {{ ab_read_optional_id(input, 'cluster_id') }} as cluster_id,
    {% for dimension in input.dimensions %}
        {{ ab_read_text(dimension) }} as value_{{ dimension.index }},
    {% endfor %}
    -- For skipping partitions. It is null where the source has its times as text.
    {{ ab_get_time_column(input.columns.exposed_at) or 'cast(null as date)' }} as exposed_at,
    {{ ab_read_timestamp(input, 'exposed_at') }} as exposed_us
from {{ input.relation }} as ab_source
where {{ ab_is_near_batch(input.columns.exposed_at, 'exposures') }}
