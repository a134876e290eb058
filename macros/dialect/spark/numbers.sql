{% macro spark__ab_divide(dividend, divisor) -%}
    (({{ dividend }}) div ({{ divisor }}))
{%- endmacro %}


{% macro spark__ab_generate_series(count) -%}
    (select id as n from range({{ count }}))
{%- endmacro %}
