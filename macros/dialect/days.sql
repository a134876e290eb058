{# The UTC day index of a timestamp in microseconds. Division rounds towards zero, so it is first moved past 1970. #}
{% macro ab_to_day(timestamp_us) -%}
    cast({{ facetlift.ab_divide('(' ~ timestamp_us ~ ') + 86400000000000000', 86400000000) }} - 1000000 as int)
{%- endmacro %}


{# The same for hours: hour 24 * d is the first of day d. #}
{% macro ab_to_hour(timestamp_us) -%}
    cast({{ facetlift.ab_divide('(' ~ timestamp_us ~ ') + 86400000000000000', 3600000000) }} - 24000000 as int)
{%- endmacro %}


{# The day index of the current result, which follows every day of history. #}
{% macro ab_get_current_day() -%} 2000000000 {%- endmacro %}
