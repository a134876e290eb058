{# 'infinity' is a valid time here, and no instant. `date_part` gives a double, which is three times as fast as
   the numeric of `extract`, and holds every microsecond until the year 2106. #}
{% macro postgres__ab_to_microseconds(expression, family) -%}
    case when isfinite({{ expression }}) then cast(date_part('epoch', {{ expression }}) * 1000000 as bigint) end
{%- endmacro %}
