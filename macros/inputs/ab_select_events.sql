{# All relations of ab_events in one shape. With `from_us`, it skips partitions outside that period. #}
{% macro ab_select_events(from_us=none, until_us=none) -%}
    {% set source_plan = ab_read_source_plan() %}
    {% for input in ab_open_sources().events %}
        select
            {{ loop.index0 }} as relation_index,
            -- A relation without event_name holds events named after itself.
            {{ ab_read_text(input.columns.event_name) if 'event_name' in input.columns else ab_quote_constant(input.name) }}
                as raw_event,
            coalesce({{ ab_read_optional_text(input, 'unit_type') }}, '') as raw_unit_type,
            {{ input.unit_id }} as unit_id,
            {{ ab_read_optional_id(input, 'event_id', 'string') }} as event_id,
            {% for name in source_plan.value_columns %}
                {% set number = ab_try_double(input.columns[name].sql, input.columns[name].family)
                    if name in input.columns else ab_cast('null', 'double') %}
                -- NaN, infinity and numbers whose squares overflow are missing values.
                case when abs({{ number }}) < 1e50 then {{ number }} end as number_{{ loop.index0 }},
            {% endfor %}
            {% for name in source_plan.filter_columns %}
                {{ ab_read_optional_text(input, name) }} as attribute_{{ loop.index0 }},
            {% endfor %}
            {{ (input.columns.occurred_at.family == 'date') | lower }} as is_date_column,
            {{ ab_read_timestamp(input, 'occurred_at') }} as occurred_us
        from {{ input.relation }} as ab_source
        where
            {{ ab_is_near_batch(input.columns.occurred_at, 'events') }}
            and {{ ab_is_in_period(ab_get_time_column(input.columns.occurred_at), from_us, until_us) }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
{%- endmacro %}
