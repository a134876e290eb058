{# The relation's columns, as (name, family) pairs. A family is one of: integer, decimal, real (32 bits),
   double, boolean, text, uuid, zoned, unzoned, date, other. #}
{% macro ab_describe_columns(relation) %}
    {% set described = facetlift.ab_get_cache('described') %}
    {% if relation | string in described %}{{ return(described[relation | string]) }}{% endif %}
    {% set families = {} %}
    {% for family, types in adapter.dispatch('ab_get_type_families', 'facetlift')().items() %}
        {% for type in types %}
            {% do families.update({type: family}) %}
        {% endfor %}
    {% endfor %}
    {% set columns = [] %}
    {% for column in adapter.dispatch('ab_list_column_types', 'facetlift')(relation) %}
        {% set type = modules.re.sub('[(].*| collate .*', '', column[1] | lower) %}
        {% do columns.append((column[0], families.get(type, 'other'))) %}
    {% endfor %}
    {% do described.update({relation | string: columns}) %}
    {{ return(columns) }}
{% endmacro %}


{% macro ab_list_columns(relation) %}
    {{ return(facetlift.ab_describe_columns(relation) | map('first') | map('lower') | list) }}
{% endmacro %}


{# Rows that start with a column's name and the name of its type. #}
{% macro default__ab_list_column_types(relation) %}
    {% set columns = [] %}
    {% for column in adapter.get_column_schema_from_query('select * from ' ~ relation ~ ' where false limit 0') %}
        {% do columns.append((column.name, column.dtype)) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# The names of each family's types, in lower case and without their sizes. #}
{% macro default__ab_get_type_families() %}
    {{ return({
        'integer': ['smallint', 'integer', 'bigint'],
        'decimal': ['decimal', 'numeric'],
        'real': ['real'],
        'double': ['double precision'],
        'boolean': ['boolean'],
        'text': ['text', 'varchar', 'character varying', 'character'],
        'uuid': ['uuid'],
        'zoned': ['timestamp with time zone'],
        'unzoned': ['timestamp', 'timestamp without time zone'],
        'date': ['date'],
    }) }}
{% endmacro %}
