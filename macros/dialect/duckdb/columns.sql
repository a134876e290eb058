{% macro duckdb__ab_list_column_types(relation) %}
    {{ return(run_query('describe select * from ' ~ relation)) }}
{% endmacro %}


{% macro duckdb__ab_get_type_families() %}
    {{ return(dict(
        facetlift.default__ab_get_type_families(),
        integer=['tinyint', 'smallint', 'integer', 'bigint', 'hugeint', 'utinyint', 'usmallint', 'uinteger', 'ubigint'],
        real=['float'],
        double=['double'],
        unzoned=['timestamp', 'timestamp_s', 'timestamp_ms', 'timestamp_ns'],
    )) }}
{% endmacro %}
