{# A --select that skips a stored step would keep that step's old rows under a new fingerprint. #}
{% macro ab_require_all_steps() %}
    {% if ab_is_building() %}
        {% set advice = "Run the whole package: dbt run --select facetlift" %}
        {% if selected_resources %}
            {% for node in ab_list_skipped_steps() %}
                {% do ab_raise_error(model.name ~ " must run together with " ~ node.name ~ ". " ~ advice) %}
            {% endfor %}
        {% else %}
            {# `dbt retry` gives the first command's options, but not the models that they selected. #}
            {% set selected = (invocation_args_dict.get('select') or ['facetlift']) | join(' ') %}
            {% if invocation_args_dict.get('exclude') or invocation_args_dict.get('selector')
                or not selected.split() | select('in', ['facetlift', 'package:facetlift']) | list %}
                {% do ab_raise_error(
                    "dbt retry cannot tell whether the first command ran every step before " ~ model.name ~ ". " ~ advice
                ) %}
            {% endif %}
        {% endif %}
    {% endif %}
{% endmacro %}


{# Return the package's models upstream of this one that depend on the inputs and are not selected. #}
{% macro ab_list_skipped_steps() %}
    {% set upstream = model.depends_on.nodes | unique | list %}
    {% set skipped = [] %}
    {# The list grows while the loop walks it. #}
    {% for id in upstream if id.startswith('model.facetlift.') and id in graph.nodes %}
        {% set node = graph.nodes[id] %}
        {% do upstream.extend(node.depends_on.nodes | unique | reject('in', upstream) | list) %}
        {% if id not in selected_resources and node.name != 'int_ab__self_check' and not node.name.startswith('demo_') %}
            {% do skipped.append(node) %}
        {% endif %}
    {% endfor %}
    {{ return(skipped) }}
{% endmacro %}
