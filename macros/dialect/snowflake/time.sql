{% macro snowflake__ab_to_microseconds(expression, family) -%}
    date_part(epoch_microsecond, {{ facetlift.ab_cast(expression, 'timestamp') if family == 'date' else expression }})
{%- endmacro %}


{% macro snowflake__ab_to_timestamp(micros) -%}
    to_timestamp_ntz({{ facetlift.ab_cast(micros, 'bigint') }}, 6)
{%- endmacro %}


{% macro snowflake__ab_quote_zoned_timestamp(text) -%}
    cast('{{ text }}' as timestamp_tz)
{%- endmacro %}
