{# Postgres raises an error where a product underflows, so what is that close to 0 is 0. #}
{% macro postgres__ab_try_double(expression, family) -%}
    {%- set number = facetlift.default__ab_try_double(expression, family) -%}
    {%- if family == 'integer' -%}
        {{ number }}
    {%- else -%}
        case when abs({{ number }}) < 1e-70 then 0 else {{ number }} end
    {%- endif -%}
{%- endmacro %}


{# A direct cast of a double to numeric keeps only 15 digits. #}
{% macro postgres__ab_format_integer(number) -%}
    {%- set digits = 'case when abs(' ~ number ~ ') < 1e18 then cast(' ~ number ~ ' as bigint) else round(cast(' ~ number ~ ' as numeric)) end' -%}
    case when abs({{ number }}) < 1e38 and {{ number }} = floor({{ number }}) then {{ facetlift.ab_cast(digits, 'string') }} end
{%- endmacro %}


{% macro postgres__ab_divide(dividend, divisor) -%}
    (cast({{ dividend }} as bigint) / cast({{ divisor }} as bigint))
{%- endmacro %}


{% macro postgres__ab_generate_series(count) -%}
    (select n from generate_series(cast(0 as bigint), {{ count }} - 1) as numbers (n))
{%- endmacro %}


{# A sum of bigints is a numeric, which cannot overflow. #}
{% macro postgres__ab_hash(expressions) -%}
    hashtextextended(cast(row({{ expressions | join(', ') }}) as text) collate "C", 0)
{%- endmacro %}
