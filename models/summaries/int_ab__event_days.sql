{% set source_plan, from_us = ab_read_source_plan(), ab_find_summary_start() %}
{% set numbers, attributes = range(source_plan.value_columns | length), range(source_plan.filter_columns | length) %}

with hashed as (
    select
        *,
        unit_id is not null as has_unit,
        -- Postgres has no `min` of a UUID.
        {{ ab_cast('unit_id', 'string') if ab_open_sources().has_uuids else 'unit_id' }} as sortable_id,
        coalesce(occurred_us >= {{ source_plan.as_of_us }}, false) as is_future,
        {{ ab_to_hour('occurred_us') }} as hour_index,
        {{ ab_hash([
            ab_repeat('number_#', numbers) ~ ab_repeat('attribute_#', attributes) ~ 'event_id, unit_id, occurred_us'
        ]) }} as row_hash
    from ({{ ab_select_events(from_us) }}) as events
    {% if from_us is not none %}where coalesce(occurred_us >= {{ from_us }}, true){% endif %}
),

hours as (
    select
        relation_index,
        raw_event,
        raw_unit_type,
        is_date_column,
        has_unit,
        is_future,
        hour_index,
        {{ ab_to_day('min(occurred_us)') }} as logged_day,
        count(*) as row_count,
        -- One unit alone, such as a bot, says nothing of a source's volume.
        case when min(sortable_id) != max(sortable_id) then count(*) else 0 end as shared_rows,
        {{ ab_repeat('sum(abs(number_#)) as value_sum_#', numbers) }}
        min(occurred_us) as first_us,
        max(occurred_us) as last_us,
        sum(row_hash) as checksum
    from hashed
    group by relation_index, raw_event, raw_unit_type, is_date_column, has_unit, is_future, hour_index
),

-- Events that no definition uses share their rows, so that their number does not matter.
named as (
    select
        *,
        case
            when coalesce({{ ab_normalize_name('raw_event') }}, '') in (
                {% for key in source_plan.event_keys %}{{ ab_quote_text(key) }}, {% endfor %}''
            ) then coalesce(raw_event, '')
        end as used_event
    from hours
)

select
    relation_index,
    min(raw_event) as raw_event,
    raw_unit_type,
    is_date_column,
    case when has_unit then logged_day end as day_index,
    is_future,
    cast(sum(row_count) as bigint) as row_count,
    {% for hour in range(24) %}
        cast(sum(case when hour_index - 24 * logged_day = {{ hour }} then shared_rows else 0 end) as bigint)
            as hour_{{ hour }},
    {% endfor %}
    {{ ab_repeat('sum(value_sum_#) as value_sum_#', numbers) }}
    min(first_us) as first_us,
    max(last_us) as last_us,
    {{ ab_cast('sum(checksum)', 'string') }} as checksum,
    {{ ab_quote_constant(source_plan.schema_hash) }} as schema_hash
from named
group by relation_index, used_event, raw_unit_type, is_date_column, has_unit, is_future, logged_day
{{ ab_append_older_summaries(from_us) }}
