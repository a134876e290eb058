{# DuckDB has transactions, so rows go straight into the table. #}
{% macro duckdb__ab_store_query(query, staged, table, existing, obsolete_rows) %}
    {% do adapter.drop_relation(existing) if existing and not existing.is_table %}
    {% set batches = facetlift.ab_read_plan().batches if 'ab_batched' in model.tags else [] %}
    {% for batch in batches or [none] %}
        {% call statement('main') %}
            {% if batch %}
                set variable ab_first_experiment = {{ batch.first_experiment }};
                set variable ab_last_experiment = {{ batch.last_experiment }};
                {% for name in ['exposures', 'events'] %}{% for bound in ['from', 'until'] %}
                    set variable ab_{{ name }}_{{ bound }} = make_timestamp({{ batch[name][bound ~ '_us'] }}) || '+00';
                {% endfor %}{% endfor %}
            {% endif %}
            {% if obsolete_rows %}delete from {{ table }} as stored where {{ obsolete_rows }};{% endif %}
            {{ 'insert into ' ~ table if obsolete_rows or not loop.first else 'create or replace table ' ~ table ~ ' as' }} (
                {{ query }}
            );
            {% if batch %}reset variable ab_first_experiment;{% endif %}
        {% endcall %}
    {% endfor %}
{% endmacro %}


{% macro duckdb__ab_store_table(staged, table, existing, obsolete_rows) %}
    {% call statement('store') %}
        {% if obsolete_rows %}
            delete from {{ table }} as stored where {{ obsolete_rows }};
            insert into {{ table }} select * from {{ staged }};
            drop table {{ staged }}
        {% else %}
            drop {{ existing.type if existing else 'table' }} if exists {{ table }};
            alter table {{ staged }} rename to {{ adapter.quote(table.identifier) }}
        {% endif %}
    {% endcall %}
{% endmacro %}
