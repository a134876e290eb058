{# A query of constant rows, whose values are text, numbers, booleans or none. Not every warehouse has VALUES. #}
{% macro ab_select_rows(columns, rows) -%}
    {%- for row in rows %}
        select {% for value in row -%}
            {{ facetlift.ab_quote_constant(value) }} as {{ columns[loop.index0] }}{{ ', ' if not loop.last }}
        {%- endfor %}
        {{ 'union all' if not loop.last }}
    {%- endfor %}
{%- endmacro %}


{% macro ab_quote_constant(value) -%}
    {%- if value is string -%}
        {{ facetlift.ab_cast(facetlift.ab_quote_text(value), 'string') }}
    {%- else -%}
        {{ 'null' if value is none else value | string | lower }}
    {%- endif -%}
{%- endmacro %}
