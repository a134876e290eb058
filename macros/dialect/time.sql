{# Inside the package an instant is a bigint of microseconds since 1970 UTC (columns end in
   `_us`), so that no comparison can depend on the connection's time zone. #}

{# A column of family zoned, unzoned or date as an instant. The last two are UTC. #}
{% macro ab_to_microseconds(expression, family) -%}
    {{ return(adapter.dispatch('ab_to_microseconds', 'facetlift')(expression, family)) }}
{%- endmacro %}

{% macro default__ab_to_microseconds(expression, family) -%}
    {{ facetlift.ab_cast('extract(epoch from ' ~ expression ~ ') * 1000000', 'bigint') }}
{%- endmacro %}


{# ISO text without a zone as an instant; null for a date that does not exist. #}
{% macro ab_parse_unzoned_timestamp(text) -%}
    {{ return(adapter.dispatch('ab_parse_unzoned_timestamp', 'facetlift')(text)) }}
{%- endmacro %}

{# Standard SQL has no cast that may fail, so the pattern knows the calendar. #}
{% macro default__ab_parse_unzoned_timestamp(text) -%}
    {%- set leap_year = '([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)' -%}
    {%- set month_and_day = '((0?[1-9]|1[0-2])-(0?[1-9]|1[0-9]|2[0-8])|(0?[13-9]|1[0-2])-(29|30)|(0?[13578]|1[02])-31)' -%}
    {%- set date = '([0-9]{4}-' ~ month_and_day ~ '|' ~ leap_year ~ '-0?2-29)' -%}
    {%- set time = '(([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?|24:00(:00)?)' -%}
    {#- With seconds, and with no more than six of their decimals, which would be rounded. -#}
    {%- set full_text -%}
        case
            when {{ text }} like '%.%' then left({{ text }}, length({{ facetlift.ab_remove(text, '[.].*') }}) + 7)
            when {{ text }} like '%:%' and {{ text }} not like '%:%:%' then {{ text }} || ':00'
            else {{ text }}
        end
    {%- endset -%}
    {%- set timestamp = dbt.safe_cast('replace(' ~ full_text ~ ", 'T', ' ')", facetlift.ab_get_type('timestamp')) -%}
    case
        when {{ facetlift.ab_matches(text, '^' ~ date ~ '([T ]' ~ time ~ ')?$') }} and {{ text }} not like '0000%'
            then {{ facetlift.ab_to_microseconds(timestamp, 'unzoned') }}
    end
{%- endmacro %}


{# An instant as a timestamp without a zone, in UTC. #}
{% macro ab_to_timestamp(micros) -%}
    {{ return(adapter.dispatch('ab_to_timestamp', 'facetlift')(micros)) }}
{%- endmacro %}

{% macro default__ab_to_timestamp(micros) -%}
    (timestamp '1970-01-01 00:00:00' + interval '0.000001' second * {{ facetlift.ab_cast(micros, 'bigint') }})
{%- endmacro %}
