{# An expression as one of the package's types: string, double, bigint, int, smallint, boolean, date or
   timestamp (which has no zone). A string sorts and compares by code point. #}
{% macro ab_cast(expression, type) -%}
    {%- set value = 'cast(' ~ expression ~ ' as ' ~ facetlift.ab_get_type(type) ~ ')' -%}
    {{ return(facetlift.ab_collate_by_code_point(value) if type == 'string' else value) }}
{%- endmacro %}


{# The warehouse's name for one of those types. #}
{% macro ab_get_type(type) -%}
    {{ return(adapter.dispatch('ab_get_type_names', 'facetlift')().get(type, type)) }}
{%- endmacro %}

{% macro default__ab_get_type_names() -%}
    {{ return({'string': 'varchar', 'double': 'double precision'}) }}
{%- endmacro %}


{# The body of a macro that standard SQL cannot express, and that each dialect must therefore define. #}
{% macro ab_require_dialect(name) -%}
    {%- do facetlift.ab_raise_error("the dialect for " ~ target.type ~ " has no macro " ~ target.type ~ "__" ~ name ~ ".") -%}
    null
{%- endmacro %}
