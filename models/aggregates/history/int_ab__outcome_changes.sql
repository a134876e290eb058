{% set plan = ab_read_plan() %}
{% set layout = plan.layout %}
{% set so_far = 'over (partition by experiment_index, unit_id order by event_day)' %}
{% set unit = 'experiment_index, variation_index, cluster_id' %}
-- depends_on: {{ ref('int_ab__unit_totals') }} {{ ref('int_ab__caps') }}

select
    {{ unit }}, -1 as slot_index, event_day as day_index, false as is_cumulative
{{ ',' if layout.variables }}
{% for variable in layout.variables %}
        {{ ab_cast('null', 'double') }} as {{ variable }},
        {{ ab_cast('null', 'double') }} as previous_{{ variable }}{{ ',' if not loop.last }}
    {% endfor %}
from {{ ref('int_ab__outcomes') }} as outcomes
where false

{% for slot in layout.slots if slot.is_cumulative or plan.stale.has_clusters %}
    {% set complete_day = ab_to_day('clock_us + ' ~ layout.spans[slot.complete_day]) %}
    union all

    -- In history an event counts from its own day, or from the day on which its unit is complete.
    select
        {{ unit }},
        {{ slot.index }} as slot_index,
        {{ 'greatest(event_day, ' ~ complete_day ~ ')' if slot.is_cumulative else complete_day }} as day_index,
        {{ slot.is_cumulative | lower }} as is_cumulative
        {% for variable in layout.variables %}
            {% set name = slot.outcomes.get(variable) %}
            , {{ name or 'null' }} as {{ variable }}
            , {{ 'lag(' ~ name ~ ') ' ~ so_far if name and slot.is_cumulative else 'null' }} as previous_{{ variable }}
        {% endfor %}
    {% if slot.is_cumulative %}
        from (
            select
                {% for name in slot.outcomes.values() | unique %}{{ layout.outcomes[name] }} as {{ name }}, {% endfor %}
                running_totals.*
            from (
                select
                    {{ ab_repeat('sum(#) ' ~ so_far ~ ' as #', slot.totals) }}
                    {{ ab_repeat('#', layout.parameters) }} {{ unit }}, unit_id, clock_us, event_day
                from {{ ab_select_unit_totals(layout, is_daily=true) }} as daily_totals
                where {{ slot.is_complete }} and ({{ slot.totals | join(' != 0 or ') }} != 0)
            ) as running_totals
            inner join {{ ab_broadcast(ref('int_ab__caps')) }} as caps on running_totals.experiment_index = caps.experiment_index
        ) as outcomes
    {% else %}
        from {{ ref('int_ab__outcomes') }} as outcomes
        where cluster_id is not null and coalesce({{ ab_repeat('#', slot.outcomes.values()) }}null) is not null
    {% endif %}
{% endfor %}
