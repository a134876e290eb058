{# A relation that grows with definitions and not with units, for joining to one that does. #}
{% macro ab_broadcast(relation) -%}
    {{ return(adapter.dispatch('ab_broadcast', 'facetlift')(relation)) }}
{%- endmacro %}

{% macro default__ab_broadcast(relation) -%}
    {{ relation }}
{%- endmacro %}
