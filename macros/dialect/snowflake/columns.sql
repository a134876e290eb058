{% macro snowflake__ab_get_type_names() -%}
    {{ return({'string': 'varchar', 'timestamp': 'timestamp_ntz'}) }}
{%- endmacro %}


{# By the connector's names. Every integer is a `fixed`, as decimals are, and every float has 64 bits. #}
{% macro snowflake__ab_get_type_families() %}
    {{ return({
        'decimal': ['fixed'],
        'double': ['real'],
        'boolean': ['boolean'],
        'text': ['text'],
        'zoned': ['timestamp_ltz', 'timestamp_tz'],
        'unzoned': ['timestamp_ntz'],
        'date': ['date'],
    }) }}
{% endmacro %}
