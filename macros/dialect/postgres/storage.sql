{# Opens the model's transaction, and sets for it alone how the package's queries are planned. Postgres
   guesses too few rows for a join on several columns, and would then pair every unit of an experiment with
   every other, in a loop or in a merge on one column. A hash join takes all the columns. It would also spend
   longer compiling the long expressions than evaluating them. #}
{% macro postgres__ab_begin_model() %}
    {% call statement('begin') %}
        set local enable_nestloop = off;
        set local enable_mergejoin = off;
        set local jit = off;
        set local extra_float_digits = 3
    {% endcall %}
{% endmacro %}


{# Views hold on to a table and not to its name, so a public table stays and its rows change. Unlike `truncate`,
   `delete` blocks no reader and shows none an empty table. Only a table whose columns have changed is replaced. #}
{% macro postgres__ab_store_table(staged, table, existing, obsolete_rows) %}
    {% set is_public = model.access != 'private' and existing and existing.is_table %}
    {% if obsolete_rows or (is_public and facetlift.ab_list_postgres_columns(table) == facetlift.ab_list_postgres_columns(staged)) %}
        {% set indexes_query %}
            select cast(cast(indexrelid as regclass) as text) from pg_index
            where indrelid = cast({{ facetlift.ab_quote_text(table.render()) }} as regclass)
                and indexrelid not in (select conindid from pg_constraint)
        {% endset %}
        {% set old_indexes = run_query(indexes_query) if config.get('indexes') else [] %}
        {% call statement('refill') %}
            delete from {{ table }} as stored where {{ obsolete_rows or 'true' }};
            insert into {{ table }} select * from {{ staged }};
            drop table {{ staged }};
            {% for index in old_indexes %} drop index {{ index[0] }}; {% endfor %}
        {% endcall %}
    {% else %}
        {% do adapter.drop_relation(existing) if existing %}
        {% do adapter.rename_relation(staged, table) %}
    {% endif %}
    {% do create_indexes(table) %}
    {# The next model reads it at once, long before Postgres would gather its statistics. #}
    {% call statement('analyze') %}analyze {{ table }}{% endcall %}
{% endmacro %}


{% macro ab_list_postgres_columns(table) %}
    {% set query %}
        select string_agg(concat_ws(' ', attname, atttypid, atttypmod, attcollation), ', ' order by attnum)
        from pg_attribute
        where attrelid = cast({{ facetlift.ab_quote_text(table.render()) }} as regclass) and attnum > 0 and not attisdropped
    {% endset %}
    {{ return(run_query(query)[0][0]) }}
{% endmacro %}
