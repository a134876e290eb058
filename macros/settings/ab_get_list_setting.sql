{# Return the list of names in the var `name`. #}
{% macro ab_get_list_setting(name) %}
    {% set value = facetlift.ab_get_setting(name) or [] %}
    {% if value is string or value is mapping or value is not iterable or value | reject('string') | list %}
        {% do facetlift.ab_raise_error(
            "the var " ~ name ~ " is '" ~ value ~ "'. Set it to a list of names, such as [first, second], "
            ~ "and quote any that YAML reads as a number or a boolean."
        ) %}
        {{ return([]) }}
    {% endif %}
    {{ return(value) }}
{% endmacro %}
