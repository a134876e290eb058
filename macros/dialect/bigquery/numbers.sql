{# A larger numeric is written without a point anyway. #}
{% macro bigquery__ab_format_integer(number) -%}
    case when abs({{ number }}) < 9e18 and {{ number }} = floor({{ number }}) then cast(cast({{ number }} as int64) as string) end
{%- endmacro %}


{% macro bigquery__ab_divide(dividend, divisor) -%}
    div(cast({{ dividend }} as int64), cast({{ divisor }} as int64))
{%- endmacro %}


{% macro bigquery__ab_generate_series(count) -%}
    (select n from unnest(generate_array(0, {{ count }} - 1)) as n)
{%- endmacro %}


{# The first 60 bits of an MD5, as a numeric: a sum of int64s would overflow. #}
{% macro bigquery__ab_hash(expressions) -%}
    {%- set digest = 'to_hex(md5(to_json_string(struct(cast(' ~ expressions | join(' as string), cast(') ~ ' as string)))))' -%}
    cast(cast('0x' || left({{ digest }}, 15) as int64) as numeric)
{%- endmacro %}
