{% macro snowflake__ab_quote_text(text) -%}
    '{{ facetlift.ab_escape_backslashes(text) | replace("'", "''") }}'
{%- endmacro %}


{# regexp_like would have to match the whole text. #}
{% macro snowflake__ab_matches(text, pattern) -%}
    (regexp_instr({{ text }}, {{ pattern }}) > 0)
{%- endmacro %}


{% macro snowflake__ab_collate_by_code_point(text) -%}
    collate({{ text }}, '')
{%- endmacro %}


{# Snowflake reads an unquoted name in upper case. #}
{% macro snowflake__ab_quote_column_name(name) -%}
    {{ facetlift.ab_quote_identifier(name | upper if modules.re.fullmatch('[A-Za-z_][A-Za-z0-9_]*', name) else name) }}
{%- endmacro %}
