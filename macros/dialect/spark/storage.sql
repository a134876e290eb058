{# Named for the run: the files that a killed one leaves would block a fixed name for ever. #}
{% macro spark__ab_name_staged_table(table) %}
    {{ return(table.incorporate(path={'identifier': table.identifier ~ '__dbt_' ~ invocation_id[:8]})) }}
{% endmacro %}


{# Spark can `create or replace` only Delta and Iceberg tables. Any other is built beside the old one, and takes its
   name. The adapter facetlift_spark completes a swap that a killed run left half done. #}
{% macro spark__ab_store_table(staged, table, existing, obsolete_rows) %}
    {% if config.get('file_format', 'delta' if target.type == 'databricks' else none) in ('delta', 'iceberg') %}
        {{ return(facetlift.default__ab_store_table(staged, table, existing, obsolete_rows)) }}
    {% endif %}
    {% if obsolete_rows %}
        {% call statement('keep') %}
            insert into {{ staged }} select * from {{ table }} as stored where not {{ obsolete_rows }}
        {% endcall %}
    {% endif %}
    {% set backup = existing.incorporate(path={'identifier': staged.identifier ~ '_old'}) if existing else none %}
    {% do adapter.rename_relation(existing, backup) if existing %}
    {% do adapter.rename_relation(staged, table) %}
    {% do adapter.drop_relation(backup) if existing %}
{% endmacro %}
