{# Return the value of the var `name`, or the demo's when this directory is the project, or none.
   facetlift.config.settings has the defaults. #}
{% macro ab_get_setting(name) %}
    {% set demo = var('ab_demo').get(name) if project_name == 'facetlift' else none %}
    {% set value = var(name, render(demo) if demo is string else demo) %}
    {{ return(none if value == '' else value) }}
{% endmacro %}


{# Return whether this command builds models. Parsing, compiling and writing docs must work before any input exists. #}
{% macro ab_is_building() %}
    {{ return(execute and flags.WHICH in ('run', 'build', 'retry')) }}
{% endmacro %}
