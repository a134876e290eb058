{# An escape string means the same whatever standard_conforming_strings is. #}
{% macro postgres__ab_quote_text(text) -%}
    E'{{ facetlift.ab_escape_backslashes(text) | replace("'", "''") }}'
{%- endmacro %}


{% macro postgres__ab_matches(text, pattern) -%}
    ({{ facetlift.ab_collate_by_code_point(text) }} ~ {{ pattern }})
{%- endmacro %}


{% macro postgres__ab_remove(text, pattern) -%}
    regexp_replace({{ facetlift.ab_collate_by_code_point(text) }}, {{ pattern }}, '', 'g')
{%- endmacro %}


{% macro postgres__ab_collate_by_code_point(text) -%}
    (({{ text }}) collate "C")
{%- endmacro %}


{# Under "C", `lower` knows only ASCII. ICU's root collation knows every alphabet, and favours no language. #}
{% macro postgres__ab_lower(text) -%}
    {{ facetlift.ab_collate_by_code_point(facetlift.default__ab_lower('(' ~ text ~ ') collate "und-x-icu"')) }}
{%- endmacro %}


{# The planner would evaluate a constant cast before any row reached it, but it does not fold `concat`. #}
{% macro postgres__ab_fail(message, type) -%}
    {{ facetlift.default__ab_fail('concat(' ~ message ~ ')', type) }}
{%- endmacro %}
