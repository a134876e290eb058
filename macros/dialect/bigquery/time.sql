{# The zone is named, because a project can have a default of its own. #}
{% macro bigquery__ab_to_microseconds(expression, family) -%}
    unix_micros({{ expression if family == 'zoned' else 'timestamp(' ~ expression ~ ", 'UTC')" }})
{%- endmacro %}


{% macro bigquery__ab_to_timestamp(micros) -%}
    datetime(timestamp_micros(cast({{ micros }} as int64)), 'UTC')
{%- endmacro %}


{% macro bigquery__ab_quote_zoned_timestamp(text) -%}
    timestamp '{{ text }}'
{%- endmacro %}
