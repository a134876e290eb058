{#- The catalogue in a local `path` cannot hold a view's text past 32,700 characters, so a longer one becomes a table. -#}
{% materialization view, adapter='facetlift_spark' %}
    {% if target.path and compiled_code | length > 32000 %}
        {{ return(materialization_table_facetlift_spark()) }}
    {% endif %}
    {{ return(create_or_replace_view()) }}
{% endmaterialization %}
