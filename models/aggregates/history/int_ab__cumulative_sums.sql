{{ config(tags='ab_batched') }}
{% set layout = ab_read_plan().layout %}
{% set key = 'experiment_index, variation_index, slot_index, day_index' %}

with changes as (
    select
        changes.*,
        {% for variable in layout.variables %}
            coalesce({{ ab_pick_by_slot(layout.slots, 'statistics', 'center_' ~ variable) }}, 0)
                as center_{{ variable }},
        {% endfor %}
        coalesce({{ ab_repeat('#', layout.variables) }}null, null) is not null as is_active,
        coalesce({{ ab_repeat('previous_#', layout.variables) }}null, null) is not null as was_active
    from {{ ref('int_ab__outcome_changes') }} as changes
    inner join {{ ab_broadcast(ref('int_ab__variation_totals')) }} as variation_totals
        on
            changes.experiment_index = variation_totals.experiment_index
            and changes.variation_index = variation_totals.variation_index
    where changes.is_cumulative
),

deviations as (
    select
    {% for variable in layout.variables %}
            case when is_active then coalesce({{ variable }}, 0) - center_{{ variable }} else 0 end
                as new_{{ variable }},
            case when was_active then coalesce(previous_{{ variable }}, 0) - center_{{ variable }} else 0 end
                as old_{{ variable }},
        {% endfor %}
        *
    from changes
)

-- What each day adds to the sums of a metric without a window: its units' new outcomes, less their previous ones.
select
    {{ key }},
    {% for variable in layout.variables %}
        sum(new_{{ variable }} - old_{{ variable }}) as sum_{{ variable }},
    {% endfor %}
    {% for u, v in layout.products %}
        sum(new_{{ u }} * new_{{ v }} - old_{{ u }} * old_{{ v }}) as product_{{ u }}{{ v }},
    {% endfor %}
    {{ 'count(y) - count(previous_y)' if layout.variables else 0 }} as nonzero_units,
    {{ 'count(d) - count(previous_d)' if 'd' in layout.variables else 0 }} as denominator_units,
    count(case when is_active then 1 end) - count(case when was_active then 1 end) as active_units
from deviations
group by {{ key }}
