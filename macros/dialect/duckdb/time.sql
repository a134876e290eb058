{% macro duckdb__ab_to_microseconds(expression, family) -%}
    epoch_us({{ expression }})
{%- endmacro %}


{% macro duckdb__ab_parse_unzoned_timestamp(text) -%}
    epoch_us(try_cast({{ text }} as timestamp))
{%- endmacro %}


{% macro duckdb__ab_to_timestamp(micros) -%}
    make_timestamp(cast({{ micros }} as bigint))
{%- endmacro %}
