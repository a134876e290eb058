{# A subquery of the plan's records of one type. facetlift.pipeline.plan_records says what each holds. #}
{% macro ab_select_plan(record_type, condition='true') -%}
    {{ ab_broadcast(
        '(select * from ' ~ ref('int_ab__refresh') ~ " as plan_rows where record_type = '" ~ record_type ~ "' and " ~ condition ~ ')'
    ) }}
{%- endmacro %}


{# The same for the experiments that this statement recomputes. #}
{% macro ab_select_stale_experiments() -%}
    {{ ab_select_plan('experiment', 'is_stale and ' ~ ab_is_in_batch()) }}
{%- endmacro %}


{# A subquery of the records of one type in int_ab__results. --empty does not hide them. #}
{% macro ab_select_results(record_type) -%}
    {%- set relation = ref('int_ab__results') -%}
    {{ ab_broadcast(
        '(select * from ' ~ (relation.render() if execute else relation) ~ " as result_rows where record_type = '" ~ record_type ~ "')"
    ) }}
{%- endmacro %}


{# The column `<prefix><index>` for the value of the expression `index`, or `default` if that is not among `indexes`. #}
{% macro ab_pick_column(prefix, index, indexes, default) -%}
    {%- if indexes -%}
        case {{ index }} {% for each in indexes %}when {{ each }} then {{ prefix }}{{ each }} {% endfor %}else {{ default }} end
    {%- else -%}
        {{ default }}
    {%- endif -%}
{%- endmacro %}


{# The column that holds `measure` for each row's slot_index, as the mapping `field` of `slots` says; else null. #}
{% macro ab_pick_by_slot(slots, field, measure) -%}
    {%- set owners = slots | selectattr(field ~ '.' ~ measure, 'defined') | list -%}
    {%- if owners -%}
        case slot_index {% for slot in owners %}when {{ slot.index }} then {{ slot[field][measure] }} {% endfor %}end
    {%- else -%}
        {{ ab_cast('null', 'double') }}
    {%- endif -%}
{%- endmacro %}


{# A select list of `columns`, a mapping of the layout, each followed by a comma. With `type`, each is cast. #}
{% macro ab_select_columns(columns, type=none) -%}
    {%- for name, expression in columns.items() %}
        {{ ab_cast(expression, type) if type else expression }} as {{ name }},
    {%- endfor %}
{%- endmacro %}


{# `template` for each of `items`, each followed by a comma. `#` stands for the item. #}
{% macro ab_repeat(template, items) -%}
    {%- for item in items %}{{ template | replace('#', item | string) }}, {% endfor -%}
{%- endmacro %}
