{% set definitions = ab_open_definitions() %}
{% set width = ([1] + definitions.values() | map(attribute='columns') | map('length') | list) | max %}

-- The first row describes the run. The others are the definitions' cells, which int_ab__config validates.
select
    {{ ab_quote_constant('run') }} as input_name,
    {% for index in range(1, width) %}
        {{ ab_cast('null', 'string') }} as cell_{{ index }},
    {% endfor %}
    {{ ab_quote_constant(tojson(ab_describe_run(definitions))) }} as cell_0
{% for var_name, input in definitions.items() if input.columns %}
    {% set cells = input.columns.values() | list %}
    union all
    select
        {{ ab_quote_constant(var_name) }} as input_name,
        {% for index in range(1, width) %}
            {{ ab_read_text(cells[index]) if index < cells | length else ab_cast('null', 'string') }} as cell_{{ index }},
        {% endfor %}
        {{ ab_read_text(cells[0]) }} as cell_0
    from {{ input.relation }} as ab_source
{% endfor %}
