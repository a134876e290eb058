{# A column of any family as a double; null where it is text that is not a number. True is 1. #}
{% macro ab_try_double(expression, family) -%}
    {%- if family == 'boolean' -%}
        {{ facetlift.ab_cast('case when ' ~ expression ~ ' then 1 when not ' ~ expression ~ ' then 0 end', 'double') }}
    {%- else -%}
        {{ adapter.dispatch('ab_try_double', 'facetlift')(expression, family) }}
    {%- endif -%}
{%- endmacro %}

{# The pattern passes nothing that could overflow or underflow, which some warehouses refuse. #}
{% macro default__ab_try_double(expression, family) -%}
    {%- if family in ('integer', 'decimal', 'real', 'double') -%}
        {{ facetlift.ab_cast(expression, 'double') }}
    {%- else -%}
        {%- set text = facetlift.ab_trim(facetlift.ab_cast(expression, 'string')) -%}
        {%- set pattern = '^[+-]?([0-9]{1,99}([.][0-9]{0,99})?|[.][0-9]{1,99})([eE][+-]?0*[0-9]{1,2})?$' -%}
        case when {{ facetlift.ab_matches(text, pattern) }} then {{ dbt.safe_cast(text, facetlift.ab_get_type('double')) }} end
    {%- endif -%}
{%- endmacro %}


{# The digits of a decimal or a float that is a whole number; otherwise null. #}
{% macro ab_format_integer(number) -%}
    {{ return(adapter.dispatch('ab_format_integer', 'facetlift')(number)) }}
{%- endmacro %}

{% macro default__ab_format_integer(number) -%}
    case
        when abs({{ number }}) < 1e38 and {{ number }} = floor({{ number }})
            then {{ facetlift.ab_cast('cast(' ~ number ~ ' as decimal(38, 0))', 'string') }}
    end
{%- endmacro %}


{# Integer division, towards zero. #}
{% macro ab_divide(dividend, divisor) -%}
    {{ return(adapter.dispatch('ab_divide', 'facetlift')(dividend, divisor)) }}
{%- endmacro %}

{% macro default__ab_divide(dividend, divisor) -%}
    {{ facetlift.ab_cast('((' ~ dividend ~ ') - mod(' ~ dividend ~ ', ' ~ divisor ~ ')) / (' ~ divisor ~ ')', 'bigint') }}
{%- endmacro %}


{# A relation whose bigint column `n` runs from 0 to count - 1. #}
{% macro ab_generate_series(count) -%}
    {{ return(adapter.dispatch('ab_generate_series', 'facetlift')(count)) }}
{%- endmacro %}

{% macro default__ab_generate_series(count) -%}
    {%- set digits = '(select ' ~ range(10) | join(' as digit union all select ') ~ ' as digit)' -%}
    {%- set places = range(count | string | length) -%}
    (
        select {{ facetlift.ab_cast('n', 'bigint') }} as n
        from (
            select {% for place in places %}place_{{ place }}.digit * {{ 10 ** place }}{{ ' + ' if not loop.last }}{% endfor %} as n
            from {% for place in places %}{{ digits }} as place_{{ place }}{{ ' cross join ' if not loop.last }}{% endfor %}
        ) as numbers
        where n < {{ count }}
    )
{%- endmacro %}
