{% macro spark__ab_get_type_names() -%}
    {{ return({'timestamp': 'timestamp_ntz'}) }}
{%- endmacro %}


{% macro spark__ab_list_column_types(relation) %}
    {{ return(run_query('describe query select * from ' ~ relation)) }}
{% endmacro %}


{# Spark's plain `timestamp` is an instant, shown in the session's zone. #}
{% macro spark__ab_get_type_families() %}
    {{ return({
        'integer': ['tinyint', 'smallint', 'int', 'bigint'],
        'decimal': ['decimal'],
        'real': ['float'],
        'double': ['double'],
        'boolean': ['boolean'],
        'text': ['string', 'varchar', 'char'],
        'zoned': ['timestamp', 'timestamp_ltz'],
        'unzoned': ['timestamp_ntz'],
        'date': ['date'],
    }) }}
{% endmacro %}
