{# Spark takes a join's size for the product of its sides, so it would not broadcast these. It would
   shuffle a whole log by a name, with the commonest name's rows in one partition. #}
{% macro spark__ab_broadcast(relation) -%}
    (select /*+ broadcast(small) */ * from {{ relation }} as small)
{%- endmacro %}
