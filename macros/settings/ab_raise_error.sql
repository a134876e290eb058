{# Stops the model that is being built. It never stops parsing, which would take the
   project's other models down with it. #}
{% macro ab_raise_error(message) %}
    {% if execute %}
        {% do exceptions.raise_compiler_error('facetlift: ' ~ message) %}
    {% endif %}
{% endmacro %}
