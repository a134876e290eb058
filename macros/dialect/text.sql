{# Text as a string literal. #}
{% macro ab_quote_text(text) -%}
    {{ return(adapter.dispatch('ab_quote_text', 'facetlift')(text | string)) }}
{%- endmacro %}

{% macro default__ab_quote_text(text) -%}
    '{{ text | replace("'", "''") }}'
{%- endmacro %}


{# For a dialect in whose literals a backslash escapes. #}
{% macro ab_escape_backslashes(text) -%}
    {{ return(text | replace('\\', '\\\\') | replace('\n', '\\n') | replace('\r', '\\r')) }}
{%- endmacro %}


{# A column's name, quoted. #}
{% macro ab_quote_identifier(name) -%}
    {{ return(adapter.dispatch('ab_quote_identifier', 'facetlift')(name)) }}
{%- endmacro %}

{% macro default__ab_quote_identifier(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}


{# A name for an output column, quoted so that `select name` finds it. #}
{% macro ab_quote_column_name(name) -%}
    {{ return(adapter.dispatch('ab_quote_column_name', 'facetlift')(name)) }}
{%- endmacro %}

{% macro default__ab_quote_column_name(name) -%}
    {{ facetlift.ab_quote_identifier(name) }}
{%- endmacro %}


{# Whether a regular expression matches any part of the text. Patterns keep to what all warehouses read
   alike: no backslash, so [0-9] for a digit and [.] for a point. #}
{% macro ab_matches(text, pattern) -%}
    {{ return(adapter.dispatch('ab_matches', 'facetlift')(text, facetlift.ab_quote_text(pattern))) }}
{%- endmacro %}

{% macro default__ab_matches(text, pattern) -%}
    regexp_like({{ text }}, {{ pattern }})
{%- endmacro %}


{# The text without any match of a regular expression. #}
{% macro ab_remove(text, pattern) -%}
    {{ return(adapter.dispatch('ab_remove', 'facetlift')(text, facetlift.ab_quote_text(pattern))) }}
{%- endmacro %}

{% macro default__ab_remove(text, pattern) -%}
    regexp_replace({{ text }}, {{ pattern }}, '')
{%- endmacro %}


{# The expressions as one text. A null counts as ''. #}
{% macro ab_concat(expressions) -%}
    {{ return(adapter.dispatch('ab_concat', 'facetlift')(expressions)) }}
{%- endmacro %}

{% macro default__ab_concat(expressions) -%}
    ({% for part in expressions %}coalesce({{ facetlift.ab_cast(part, 'string') }}, ''){{ ' || ' if not loop.last }}{% endfor %})
{%- endmacro %}


{# Text that sorts and compares by code point, whatever the collation of its column or database. #}
{% macro ab_collate_by_code_point(text) -%}
    {{ return(adapter.dispatch('ab_collate_by_code_point', 'facetlift')(text)) }}
{%- endmacro %}

{% macro default__ab_collate_by_code_point(text) -%}
    {{ text }}
{%- endmacro %}


{# Text without outer white space: ASCII's, Unicode's separators and the byte-order mark. #}
{% macro ab_strip(text) -%}
    {{ return(adapter.dispatch('ab_strip', 'facetlift')(text)) }}
{%- endmacro %}

{% macro default__ab_strip(text) -%}
    {%- set spaces = ' \t\n\f\r\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a'
        ~ '\u2028\u2029\u202f\u205f\u3000\ufeff' -%}
    {{ facetlift.ab_remove(facetlift.ab_collate_by_code_point(text), '^[' ~ spaces ~ ']+|[' ~ spaces ~ ']+$') }}
{%- endmacro %}


{# Text in lower case, in any alphabet, one letter at a time. #}
{% macro ab_lower(text) -%}
    {{ return(adapter.dispatch('ab_lower', 'facetlift')(text)) }}
{%- endmacro %}

{# Unicode's full rules would turn a closing Σ into ς, and İ into two characters. #}
{% macro default__ab_lower(text) -%}
    lower(replace(replace({{ text }}, 'Σ', 'σ'), 'İ', 'i'))
{%- endmacro %}
