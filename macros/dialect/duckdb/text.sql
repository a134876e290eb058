{% macro duckdb__ab_matches(text, pattern) -%}
    regexp_matches({{ text }}, {{ pattern }})
{%- endmacro %}


{% macro duckdb__ab_remove(text, pattern) -%}
    regexp_replace({{ text }}, {{ pattern }}, '', 'g')
{%- endmacro %}


{% macro duckdb__ab_concat(expressions) -%}
    concat({{ expressions | join(', ') }})
{%- endmacro %}


{% macro duckdb__ab_strip(text) -%}
    {{ facetlift.ab_remove(text, '^[\\s\\p{Z}\\x{FEFF}]+|[\\s\\p{Z}\\x{FEFF}]+$') }}
{%- endmacro %}


{% macro duckdb__ab_lower(text) -%}
    lower({{ text }})
{%- endmacro %}


{% macro duckdb__ab_fail(message, type) -%}
    error({{ message }})
{%- endmacro %}


{% macro duckdb__ab_collate_by_code_point(text) -%}
    (({{ text }}) collate "binary")
{%- endmacro %}
