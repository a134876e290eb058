{# An input's column as text, the same in every time zone. A whole number has no ".0". #}
{% macro ab_read_text(column) -%}
    {%- if column.family == 'zoned' -%}
        {{ facetlift.ab_cast(facetlift.ab_to_timestamp(facetlift.ab_to_microseconds(column.sql, 'zoned')), 'string') }}
    {%- elif column.family in ('decimal', 'real', 'double') -%}
        coalesce(
            {{ facetlift.ab_format_integer(column.sql) }},
            nullif(nullif({{ facetlift.ab_cast(column.sql, 'string') }}, 'nan'), 'NaN')
        )
    {%- else -%}
        {{ facetlift.ab_cast(column.sql, 'string') }}
    {%- endif -%}
{%- endmacro %}


{# An input's column of ids as text. It stops the run on a float so large that its neighbours were rounded to it. #}
{% macro ab_read_id_text(input, name) -%}
    {%- set column = input.columns[name] -%}
    {%- set first_inexact = {'real': 16777216, 'double': 9007199254740992}.get(column.family) -%}
    {%- if first_inexact -%}
        case
            when abs({{ column.sql }}) between {{ first_inexact }} and 1e300 then {{ facetlift.ab_fail([
                facetlift.ab_quote_text(input.label ~ " holds " ~ name ~ " as floating-point numbers, such as "),
                facetlift.ab_cast(column.sql, 'string'),
                facetlift.ab_quote_text(", so the ids have lost digits. Load that column as text or as an integer."),
            ], 'string') }}
            else {{ facetlift.ab_read_text(column) }}
        end
    {%- else -%}
        {{ facetlift.ab_read_text(column) }}
    {%- endif -%}
{%- endmacro %}


{# An input's id of a unit as text, or null where it is blank. With `has_numeric_ids`, another input holds ids as
   numbers, so the text `2.0` is the id 2. #}
{% macro ab_read_unit_id(input, name, has_numeric_ids) -%}
    {%- set text = facetlift.ab_read_id_text(input, name) -%}
    case
        {%- if has_numeric_ids and input.columns[name].family == 'text' %}
        when {{ facetlift.ab_matches(text, '^[0-9]+[.]0$') }} then left({{ text }}, length({{ text }}) - 2)
        {%- endif %}
        when trim({{ text }}) != '' then {{ text }}
    end
{%- endmacro %}


{# An input's optional column as text, or null where it has none. #}
{% macro ab_read_optional_text(input, name) -%}
    {{ facetlift.ab_read_text(input.columns[name]) if name in input.columns else facetlift.ab_cast('null', 'string') }}
{%- endmacro %}


{# An input's optional id as text, or null where it is blank. Without the column, a null of the smallest type. #}
{% macro ab_read_optional_id(input, name, type='smallint') -%}
    {%- if name in input.columns -%}
        nullif(trim({{ facetlift.ab_read_id_text(input, name) }}), '')
    {%- else -%}
        {{ facetlift.ab_cast('null', type) }}
    {%- endif -%}
{%- endmacro %}


{# A dimension's logged text as its value, or null where that is unknown (counting rule 6). #}
{% macro ab_read_known_value(text) -%}
    nullif({{ facetlift.ab_trim(text) }}, 'unknown')
{%- endmacro %}


{# Text without outer white space; null if that leaves nothing. #}
{% macro ab_trim(text) -%}
    nullif({{ facetlift.ab_strip(text) }}, '')
{%- endmacro %}


{# The key of a name: letter case and outer spaces do not count. facetlift.config.names has the same rule. #}
{% macro ab_normalize_name(text) -%}
    {{ facetlift.ab_lower(facetlift.ab_trim(text)) }}
{%- endmacro %}
