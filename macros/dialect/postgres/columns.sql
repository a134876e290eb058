{% macro postgres__ab_get_type_names() -%}
    {{ return({'string': 'text', 'double': 'double precision'}) }}
{%- endmacro %}


{# The driver cannot name every type, so the server is asked about one row of nulls.
   `coalesce` turns a domain into the type under it. #}
{% macro postgres__ab_list_column_types(relation) %}
    {% set nulls -%}
        (
            select described.*
            from (select 1) as one_row
            left join (select * from {{ relation }} limit 0) as described on true
        ) as ab_nulls
    {%- endset %}
    {% set names = run_query('select json_object_keys(row_to_json(ab_nulls)) from ' ~ nulls).columns[0].values() %}
    {% set types_query %}
        select {% for name in names %}
            cast(pg_typeof(coalesce({{ facetlift.ab_quote_identifier(name) }}, null)) as text) as type_{{ loop.index }}{{ ',' if not loop.last }}
        {% endfor %}
        from {{ nulls }}
    {% endset %}
    {{ return(zip(names, run_query(types_query)[0]) | list) }}
{% endmacro %}
