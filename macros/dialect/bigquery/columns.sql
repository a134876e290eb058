{% macro bigquery__ab_get_type_names() -%}
    {{ return({
        'double': 'float64', 'bigint': 'int64', 'int': 'int64', 'smallint': 'int64', 'boolean': 'bool', 'timestamp': 'datetime',
    }) }}
{%- endmacro %}


{# The API has older names for three types. A `timestamp` is an instant. #}
{% macro bigquery__ab_get_type_families() %}
    {{ return({
        'integer': ['int64', 'integer'],
        'decimal': ['numeric', 'bignumeric'],
        'double': ['float64', 'float'],
        'boolean': ['bool', 'boolean'],
        'text': ['string'],
        'zoned': ['timestamp'],
        'unzoned': ['datetime'],
        'date': ['date'],
    }) }}
{% endmacro %}
