{% macro bigquery__ab_quote_text(text) -%}
    '{{ facetlift.ab_escape_backslashes(text) | replace("'", "\\'") }}'
{%- endmacro %}


{% macro bigquery__ab_quote_identifier(name) -%}
    `{{ facetlift.ab_escape_backslashes(name) | replace('`', '\\`') }}`
{%- endmacro %}


{% macro bigquery__ab_matches(text, pattern) -%}
    regexp_contains({{ text }}, {{ pattern }})
{%- endmacro %}


{% macro bigquery__ab_collate_by_code_point(text) -%}
    collate({{ text }}, '')
{%- endmacro %}


{% macro bigquery__ab_fail(message, type) -%}
    error({{ message }})
{%- endmacro %}
