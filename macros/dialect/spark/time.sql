{# Casts between Spark's two timestamp types, and timestampdiff, go through the session's zone,
   where an hour is missing every spring. Intervals from a zoneless epoch do not. #}
{% macro spark__ab_to_microseconds(expression, family) -%}
    {%- if family == 'zoned' -%}
        unix_micros({{ expression }})
    {%- elif family == 'date' -%}
        (unix_date({{ expression }}) * 86400000000)
    {%- else -%}
        (({{ expression }} - timestamp_ntz '1970-01-01 00:00:00') div interval '0.000001' second)
    {%- endif -%}
{%- endmacro %}


{% macro spark__ab_parse_unzoned_timestamp(text) -%}
    {{ facetlift.spark__ab_to_microseconds('try_cast(' ~ text ~ ' as timestamp_ntz)', 'unzoned') }}
{%- endmacro %}


{% macro spark__ab_to_timestamp(micros) -%}
    (timestamp_ntz '1970-01-01 00:00:00' + interval '0.000001' second * cast({{ micros }} as bigint))
{%- endmacro %}


{% macro spark__ab_quote_zoned_timestamp(text) -%}
    timestamp_ltz '{{ text }}'
{%- endmacro %}
