{# Return the inputs that have rows for each unit. They are opened together because their ids must be comparable.
   Ids match as text. Where all are integers, or all are UUIDs, they keep that smaller and faster type.
   Each input gets the SQL of its ids as `unit_id` and `alias_id`, and its `dimensions`. #}
{% macro ab_open_sources() %}
    {% set exposure_dimensions = ab_get_list_setting('ab_exposure_dimensions') | map('trim') | list %}
    {% set exposures = ab_open_input(
        'ab_exposures', ['experiment_id', 'unit_id', 'variation', 'exposed_at'] + exposure_dimensions
    ) %}
    {% set events, models, identities, dimensions = [], [], [], [] %}
    {% set setting = ab_get_setting('ab_events') %}
    {% for name in (ab_get_list_setting('ab_events') if setting is not string else []) or [none] %}
        {% do events.append(ab_open_input('ab_events', ['unit_id', 'occurred_at'], name)) %}
    {% endfor %}
    {% if events | map(attribute='label') | unique | list | length < events | length %}
        {% do ab_raise_error("the var ab_events lists a relation twice, which would count its events twice. Keep one.") %}
    {% endif %}
    {% for name in ab_get_list_setting('ab_dimension_models') %}
        {% do models.append(ab_open_input('ab_dimension_models', ['unit_id', 'valid_from'], name)) %}
    {% endfor %}
    {% if ab_get_setting('ab_identities') is not none %}
        {% do identities.append(ab_open_input('ab_identities', ['unit_type', 'unit_id', 'alias_type', 'alias_id'])) %}
    {% endif %}

    {% for input in [exposures] + models %}
        {# A snapshot's own columns say when a row held, and describe no unit. #}
        {% set names = exposure_dimensions if loop.first else input.columns | reject('in', [
            'unit_id', 'unit_type', 'valid_from', 'valid_to',
            'dbt_valid_from', 'dbt_valid_to', 'dbt_updated_at', 'dbt_scd_id', 'dbt_is_deleted',
        ]) | list %}
        {% if not names and not loop.first and ab_is_building() %}
            {% do ab_raise_error(input.label ~ " has no value column. Add one beside unit_id and valid_from.") %}
        {% endif %}
        {% do input.update({'dimensions': []}) %}
        {% for name in names %}
            {% do dimensions.append(dict(input.columns[name | lower], index=dimensions | length + 1, name=name)) %}
            {% do input.dimensions.append(dimensions[-1]) %}
        {% endfor %}
    {% endfor %}

    {% set inputs = [exposures] + events + models + identities %}
    {% set families = (
        inputs | map(attribute='columns.unit_id.family') | list + identities | map(attribute='columns.alias_id.family') | list
    ) | unique | list %}
    {% set has_numeric_ids = families | select('in', ['integer', 'decimal', 'real', 'double']) | list %}
    {% for input in inputs %}
        {% for name in ['unit_id'] + (['alias_id'] if input in identities else []) %}
            {% do input.update({name:
                input.columns[name].sql if families in (['integer'], ['uuid']) else ab_read_unit_id(input, name, has_numeric_ids)
            }) %}
        {% endfor %}
    {% endfor %}
    {{ return({
        'exposures': exposures, 'events': events, 'dimension_models': models, 'identities': identities,
        'has_uuids': families == ['uuid'],
    }) }}
{% endmacro %}


{# False only for a `time` that, in any zone, lies outside the period. An `until_us` of none means no end.
   It compares the source's own column with constants, which lets a warehouse skip partitions. #}
{% macro ab_is_in_period(time, from_us, until_us=none) -%}
    {%- if from_us is none or time is none -%}
        true
    {%- else -%}
        ({{ time }} is null or {{ time }} >= {{ ab_quote_date(from_us // 86400000000 - 1) }}
        {{- ' and ' ~ time ~ ' <= ' ~ ab_quote_date(until_us // 86400000000 + 2) if until_us is not none }})
    {%- endif -%}
{%- endmacro %}


{# Return the SQL of a source's `column` if its type is one of time; none for text, which sorts by its spelling. #}
{% macro ab_get_time_column(column) %}
    {{ return(column.sql if column.family in ('zoned', 'unzoned', 'date') else none) }}
{% endmacro %}


{# A day index as text, which every warehouse reads as the type of the column that it is compared with. #}
{% macro ab_quote_date(day) -%}
    '{{ modules.datetime.date(1970, 1, 1) + modules.datetime.timedelta(days=[[day, -700000] | max, 2900000] | min) }}'
{%- endmacro %}
