{# Spark reads a backslash as an escape, and expands ${...} even inside a literal. #}
{% macro spark__ab_quote_text(text) -%}
    '{{ facetlift.ab_escape_backslashes(text) | replace("'", "\\'") | replace('${', '\\u0024{') }}'
{%- endmacro %}


{% macro spark__ab_quote_identifier(name) -%}
    `{{ name | replace('`', '``') }}`
{%- endmacro %}


{% macro spark__ab_matches(text, pattern) -%}
    regexp_like({{ text }}, {{ facetlift.ab_convert_to_java_pattern(pattern) }})
{%- endmacro %}


{% macro spark__ab_remove(text, pattern) -%}
    regexp_replace({{ text }}, {{ facetlift.ab_convert_to_java_pattern(pattern) }}, '')
{%- endmacro %}


{# In Java a closing $ also matches before a last newline. #}
{% macro ab_convert_to_java_pattern(literal) -%}
    {{ literal | replace("$'", "\\\\z'") }}
{%- endmacro %}
