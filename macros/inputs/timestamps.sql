{# An input's time column as an instant; null where its text cannot be read. #}
{% macro ab_read_timestamp(input, name) -%}
    {%- set column = input.columns[name] -%}
    {%- if column.family in ('zoned', 'unzoned', 'date') -%}
        {{ facetlift.ab_to_microseconds(column.sql, column.family) }}
    {%- elif column.family == 'text' -%}
        {{ facetlift.ab_parse_timestamp('trim(' ~ facetlift.ab_read_text(column) ~ ')') }}
    {%- else -%}
        {#- A number could be seconds, milliseconds or a spreadsheet's days. Only nulls pass. -#}
        {%- set fault = facetlift.ab_fail([
            facetlift.ab_quote_text(input.label ~ " has the value '"),
            facetlift.ab_cast(column.sql, 'string'),
            facetlift.ab_quote_text("' in " ~ name ~ ", which is not a time. Make that column a timestamp or a date."),
        ], 'bigint') -%}
        {{ facetlift.ab_cast('case when ' ~ column.sql ~ ' is not null then ' ~ fault ~ ' end', 'bigint') }}
    {%- endif -%}
{%- endmacro %}


{# Year-first text as an instant, else null. The patterns are strict because the warehouses'
   own casts drop an offset or a "PM" without a word. #}
{% macro ab_parse_timestamp(text) -%}
    {%- set date = '^[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}' -%}
    {%- set minutes = ':[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?' -%}
    {%- set time = '[T ][0-9]{1,2}' ~ minutes -%}
    {%- set am_or_pm = '[ \u202f]?[AaPp][Mm]' -%}
    {%- set twelve_hour_time = '[T ](0?[1-9]|1[0-2])' ~ minutes ~ am_or_pm -%}
    {%- set zone = ' ?(Z|UTC|[+-][01][0-9](:?[0-5][0-9])?)' -%}
    {%- set hour_us = 3600000000 -%}

    {%- set text = 'replace(' ~ text ~ ", '/', '-')" -%}
    {%- set clock = facetlift.ab_remove(text, '(' ~ am_or_pm ~ '(' ~ zone ~ ')?|' ~ zone ~ ')$') -%}
    {%- set offset = 'replace(' ~ facetlift.ab_remove(text, date ~ time ~ '(' ~ am_or_pm ~ ')? ?(Z|UTC)?') ~ ", ':', '')" -%}
    {%- set digits = 'rpad(substring(' ~ offset ~ ", 2), 4, '0')" -%}
    case
        when {{ facetlift.ab_matches(text, date ~ '(' ~ time ~ ')?$') }}
            then {{ facetlift.ab_parse_unzoned_timestamp(text) }}
        when {{ facetlift.ab_matches(text, date ~ '(' ~ time ~ '|' ~ twelve_hour_time ~ ')(' ~ zone ~ ')?$') }}
            then {{ facetlift.ab_parse_unzoned_timestamp(clock) }}
                + case
                    when {{ facetlift.ab_matches(text, '[T ]12:.*[Aa][Mm]') }} then {{ -12 * hour_us }}
                    when {{ facetlift.ab_matches(text, '[T ](0?[1-9]|1[01]):.*[Pp][Mm]') }} then {{ 12 * hour_us }}
                    else 0
                end
                - (
                    {{ facetlift.ab_cast('left(' ~ digits ~ ', 2)', 'bigint') }} * 60
                    + {{ facetlift.ab_cast('right(' ~ digits ~ ', 2)', 'bigint') }}
                ) * case when {{ offset }} like '-%' then -60000000 else 60000000 end
    end
{%- endmacro %}
