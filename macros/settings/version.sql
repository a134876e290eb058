{# The package's version, which the library must share. #}
{% macro ab_get_version() %}
    {{ return('0.3.0') }}
{% endmacro %}


{# A hash of the package's models and macros. Any change to them recounts, also under the same version. #}
{% macro ab_hash_code() %}
    {% set texts = [] %}
    {% if execute %}
        {% for node in graph.nodes.values() if node.package_name == 'facetlift' and node.resource_type == 'model' %}
            {% do texts.append(node.raw_code) %}
        {% endfor %}
        {% for name in facetlift %}
            {% do texts.append(facetlift[name].macro.macro_sql) %}
        {% endfor %}
    {% endif %}
    {{ return(local_md5(texts | sort | join)) }}
{% endmacro %}
