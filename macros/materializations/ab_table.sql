{# A table that is replaced in one step, so that a failure leaves the old rows. It differs from dbt's `table` in that it
   runs Python models on every warehouse, keeps the views on a Postgres table, and can keep some of the old rows:

   ab__tallies        keeps the rows that this run does not replace
   tag ab_incremental keeps the experiments whose input has not changed: see incremental.sql
   tag ab_batched     runs once for each batch of the plan, on DuckDB #}
{% materialization ab_table, default, supported_languages=['sql', 'python'] %}
    {% set existing, table = load_cached_relation(this), this.incorporate(type='table') %}
    {% set staged = adapter.dispatch('ab_name_staged_table', 'facetlift')(table) %}
    {% do drop_relation_if_exists(load_cached_relation(staged)) %}
    {% do run_hooks(pre_hooks, inside_transaction=false) if pre_hooks %}
    {% do run_hooks(pre_hooks, inside_transaction=true) if pre_hooks %}
    {% do adapter.dispatch('ab_begin_model', 'facetlift')() %}

    {% set is_incremental = 'ab_incremental' in model.tags %}
    {% set obsolete_rows = none %}
    {% if is_incremental %}
        {% set obsolete_rows = facetlift.ab_list_unchanged(existing) %}
    {% elif model.name == 'ab__tallies' and existing and facetlift.ab_open_stored_tallies().is_current %}
        {% set obsolete_rows = facetlift.ab_is_obsolete_tally() %}
    {% endif %}

    {% if model.language == 'sql' %}
        {% set query = facetlift.ab_exclude_unchanged(compiled_code) if is_incremental else compiled_code %}
        {% do adapter.dispatch('ab_store_query', 'facetlift')(query, staged, table, existing, obsolete_rows) %}
    {% else %}
        {% if target.type not in ('postgres', 'snowflake', 'bigquery') %}
            {% call statement('main', language='python') -%}
                {{- create_table_as(false, staged, compiled_code, 'python') }}
            {%- endcall %}
        {% elif adapter.ab_run_python is defined %}
            {% set row_count = adapter.ab_run_python(compiled_code, staged) %}
            {% call noop_statement('main', 'OK ' ~ row_count, 'OK', row_count) %}{{ compiled_code }}{% endcall %}
        {% else %}
            {% do facetlift.ab_raise_error(
                "on " ~ target.type ~ " the Python models run in dbt's own process, through the plugin dbt_facetlift, "
                ~ "which did not load. Run `pip install ./dbt_packages/facetlift` in the environment of dbt Core. "
                ~ "Hosted dbt and dbt 2 cannot load it."
            ) %}
        {% endif %}
        {% do adapter.dispatch('ab_store_table', 'facetlift')(staged, table, existing, obsolete_rows) %}
    {% endif %}
    {% do facetlift.ab_record_hashes() if is_incremental %}

    {% do run_hooks(post_hooks, inside_transaction=true) if post_hooks %}
    {% do apply_grants(table, config.get('grants'), should_revoke=existing is not none) %}
    {% do persist_docs(table, model) %}
    {% do adapter.commit() %}
    {% do run_hooks(post_hooks, inside_transaction=false) if post_hooks %}
    {{ return({'relations': [table]}) }}
{% endmaterialization %}


{% macro default__ab_name_staged_table(table) %}
    {{ return(make_intermediate_relation(table)) }}
{% endmacro %}


{% macro default__ab_begin_model() %}
{% endmacro %}


{# Store the rows of `query` in `table`. Its `existing` rows go: all, or with `obsolete_rows` those, called `stored`,
   that meet that condition. #}
{% macro default__ab_store_query(query, staged, table, existing, obsolete_rows) %}
    {% call statement('main') %}{{ get_create_table_as_sql(false, staged, query) }}{% endcall %}
    {% do adapter.dispatch('ab_store_table', 'facetlift')(staged, table, existing, obsolete_rows) %}
{% endmacro %}


{# The same for the rows of the table `staged`, which is then dropped. This is for warehouses with `create or replace`. #}
{% macro default__ab_store_table(staged, table, existing, obsolete_rows) %}
    {% do adapter.drop_relation(existing) if existing and not existing.is_table %}
    {% set sql = create_table_as(false, table, facetlift.ab_select_merged_rows(staged, table, obsolete_rows)) %}
    {% if not existing and model.name == 'ab__tallies' %}
        {# A table that could not be listed may be there all the same. Then this statement fails, and replaces nothing. #}
        {% call statement('claim') %}create table {{ table }} as select * from {{ staged }}{% endcall %}
    {% endif %}
    {% call statement('replace') %}{{ sql }}{% endcall %}
    {% do adapter.drop_relation(staged) %}
{% endmacro %}


{% macro ab_select_merged_rows(staged, table, obsolete_rows) -%}
    select * from {{ staged }}
    {% if obsolete_rows %}union all select * from {{ table }} as stored where not {{ obsolete_rows }}{% endif %}
{%- endmacro %}
