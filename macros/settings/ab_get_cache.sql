{# A dict, at first empty, that lasts while one model is compiled. It saves asking the warehouse the same thing twice. #}
{% macro ab_get_cache(name) %}
    {{ return(model.setdefault('ab_' ~ name, {}) if execute else {}) }}
{% endmacro %}
