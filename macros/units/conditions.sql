{# Counting rule 4. There is one join for each of `dimensions`, which finds a row if the value in the relation `values`
   is allowed. The experiment in the relation `experiments` needs `condition_count` of them to. #}
{% macro ab_join_conditions(experiments, values, condition_count, dimensions) -%}
    {%- for index in dimensions %}
        left join {{ ab_select_plan('condition', 'dimension_index = ' ~ index) }} as allowed_{{ index }}
            on allowed_{{ index }}.experiment_index = {{ experiments }}.experiment_index
            and allowed_{{ index }}.value_key = case
                when {{ condition_count }} > 0 then coalesce({{ ab_normalize_name(values ~ '.value_' ~ index) }}, 'unknown')
            end
    {%- endfor %}
{%- endmacro %}


{% macro ab_meets_conditions(condition_count, dimensions) -%}
    ({{ condition_count }} = 0
    {%- for index in dimensions %} + case when allowed_{{ index }}.value_key is null then 0 else 1 end{% endfor %})
{%- endmacro %}
