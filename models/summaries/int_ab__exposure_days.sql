{% set sources, source_plan, from_us = ab_open_sources(), ab_read_source_plan(), ab_find_summary_start() %}
{% set has_attributes = sources.dimension_models or sources.identities %}
{% set model_indexes = sources.dimension_models | sum(attribute='dimensions', start=[]) | map(attribute='index') %}

with
{% if has_attributes %}
    -- What always holds of a unit belongs to no day, and each new unit adds to it. Hashed together with the
    -- unit's exposures, it touches only the experiments that the unit is in.
    attributes as (
        select
            unit_id,
            sum(row_hash) as unit_hash,
            count(*) as row_count
        from (
            {% if sources.dimension_models %}
                select
                    unit_id,
                    {{ ab_hash([ab_repeat('value_#, is_tied_#', model_indexes) ~ 'model_index, unit_type']) }}
                        as row_hash
                from {{ ref('int_ab__dimension_intervals') }} as intervals
                where valid_from_us = -4000000000000000000
            {% endif %}
            {{ 'union all' if sources.dimension_models and sources.identities }}
            {% if sources.identities %}
                select unit_id, {{ ab_hash(['unit_type, alias_type, alias_id']) }} as row_hash
                from {{ ref('stg_ab__identities') }} as identities
            {% endif %}
        ) as attribute_rows
        group by unit_id
    ),
{% endif %}

hashed as (
    select
        exposures.raw_experiment,
        exposures.raw_variation,
        exposures.exposed_us,
        exposures.cluster_id,
        exposures.unit_id is not null as has_unit,
        coalesce(exposures.exposed_us >= {{ source_plan.as_of_us }}, false) as is_future,
        {{ ab_to_day('exposures.exposed_us') }} as logged_day,
        {{ 'coalesce(attributes.row_count, 0)' if has_attributes else 0 }} as attribute_rows,
        {{ ab_hash([
            ab_repeat('exposures.value_#', sources.exposures.dimensions | map(attribute='index'))
            ~ ('attributes.unit_hash, ' if has_attributes) ~ 'exposures.cluster_id, exposures.unit_id, exposures.exposed_us'
        ]) }} as row_hash
    from {{ ref('stg_ab__exposures') }} as exposures
    {% if has_attributes %}left join attributes on exposures.unit_id = attributes.unit_id{% endif %}
    {% if from_us is not none %}
        where
            {{ ab_is_in_period('exposures.exposed_at', from_us) }}
            and coalesce(exposures.exposed_us >= {{ from_us }}, true)
    {% endif %}
),

days as (
    select
        raw_experiment,
        raw_variation,
        has_unit,
        logged_day,
        is_future,
        count(*) as row_count,
        count(cluster_id) as cluster_rows,
        sum(attribute_rows) as attribute_rows,
        min(exposed_us) as first_us,
        max(exposed_us) as last_us,
        sum(row_hash) as checksum,
        dense_rank() over (partition by raw_experiment order by raw_variation) as spelling_rank
    from hashed
    group by raw_experiment, raw_variation, has_unit, logged_day, is_future
)

-- `variation` may hold ids by mistake, so the spellings past a limit share their rows.
select
    raw_experiment,
    min(raw_variation) as raw_variation,
    case when has_unit then logged_day end as day_index,
    is_future,
    cast(sum(row_count) as bigint) as row_count,
    cast(sum(cluster_rows) as bigint) as cluster_rows,
    cast(sum(attribute_rows) as bigint) as attribute_rows,
    min(first_us) as first_us,
    max(last_us) as last_us,
    {{ ab_cast('sum(checksum)', 'string') }} as checksum,
    cast(max(spelling_rank) as bigint) as spelling_count,
    {{ ab_quote_constant(source_plan.schema_hash) }} as schema_hash
from days
group by
    raw_experiment, least(spelling_rank, {{ source_plan.max_logged_variations + 1 }}), has_unit, logged_day, is_future
{{ ab_append_older_summaries(from_us) }}
