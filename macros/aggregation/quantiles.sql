{# A bucket of values about 3% wide. The constant keeps the logarithm of every double above 0, so that buckets sort as
   their values do. #}
{% macro ab_to_bucket(value) -%}
    cast(case when {{ value }} = 0 then 0 else sign({{ value }}) * floor(ln(abs({{ value }})) * 32 + 30000.5) end as int)
{%- endmacro %}


{# A subquery of the counted events of quantile metrics, each with its `bucket`. #}
{% macro ab_select_quantile_events(plan) -%}
    (
        select *, {{ ab_to_bucket('event_value') }} as bucket
        from {{ ref('int_ab__slot_events') }} as slot_events
        where
            {{ 'selector_index in (' ~ plan.quantile_selectors | join(', ') ~ ')' if plan.quantile_selectors else 'false' }}
            and quantile is not null and event_value is not null
    )
{%- endmacro %}


{# A subquery of each unit's number of those events, for each slot. #}
{% macro ab_select_event_counts(layout) -%}
    (
        {% for slot in layout.slots | selectattr('is_quantile') | list or [none] %}
            select
                experiment_index, {{ slot.index if slot else -1 }} as slot_index, variation_index, cluster_id, unit_id,
                {{ slot.outcomes.y if slot else 0 }} as unit_events
            from {{ ref('int_ab__outcomes') }} as outcomes
            where {{ slot.outcomes.y ~ ' > 0' if slot else 'false' }}
            {{ 'union all' if not loop.last }}
        {% endfor %}
    )
{%- endmacro %}
