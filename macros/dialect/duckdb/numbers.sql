{% macro duckdb__ab_try_double(expression, family) -%}
    try_cast({{ expression }} as double)
{%- endmacro %}


{% macro duckdb__ab_divide(dividend, divisor) -%}
    divide({{ dividend }}, {{ divisor }})
{%- endmacro %}


{% macro duckdb__ab_generate_series(count) -%}
    (select range as n from range({{ count }}))
{%- endmacro %}


{# DuckDB joins the last value's hash by XOR, so a second round keeps sums of hashes apart. #}
{% macro duckdb__ab_hash(expressions) -%}
    hash(hash({{ expressions | join(', ') }}))
{%- endmacro %}


{% macro duckdb__ab_checksum_rows() -%}
    sum({{ facetlift.ab_hash(['*columns(*)']) }})
{%- endmacro %}
