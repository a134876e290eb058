{# A hash of the values, 60 bits or longer, in which position and nulls matter. Any number of
   them can be added up without overflow. One item may list several values, so none may hold a comma of its own. #}
{% macro ab_hash(expressions) -%}
    {{ return(adapter.dispatch('ab_hash', 'facetlift')((expressions | join(',')).split(',') | map('trim') | list)) }}
{%- endmacro %}

{% macro default__ab_hash(expressions) -%}
    {{ facetlift.ab_require_dialect('ab_hash') }}
{%- endmacro %}


{# An aggregate that changes when a group's rows do. Where hashing a large table is slow, it is only their number. #}
{% macro ab_checksum_rows() -%}
    {{ return(adapter.dispatch('ab_checksum_rows', 'facetlift')()) }}
{%- endmacro %}

{% macro default__ab_checksum_rows() -%}
    count(*)
{%- endmacro %}
