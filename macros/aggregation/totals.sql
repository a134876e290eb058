{# A subquery of int_ab__unit_totals as doubles, with the experiment's parameters: what the layout's outcomes read.
   With `is_daily` it has a row for each day of a unit's events, and otherwise one for them all. #}
{% macro ab_select_unit_totals(layout, is_daily=false) -%}
    (
        select
            totals.experiment_index, totals.unit_id, totals.variation_index, totals.cluster_id, totals.clock_us,
            {% for name in layout.totals %}
                coalesce({{ ab_cast('totals.' ~ name, 'double') }}, 0) as {{ name }},
            {%- endfor %}
            {{ ab_repeat('experiments.#', layout.parameters) }}
            totals.event_day
        from {{ ref('int_ab__unit_totals') }} as totals
        inner join {{ ab_select_stale_experiments() }} as experiments on totals.experiment_index = experiments.experiment_index
        where totals.event_day is {{ 'not' if is_daily }} null and {{ ab_is_in_batch('totals.experiment_index') }}
    )
{%- endmacro %}


{# A subquery of every counted unit with its outcomes, its experiment's parameters and its variation's statistics. #}
{% macro ab_select_unit_outcomes(layout, condition='true') -%}
    (
        select
            units.*,
            {{ ab_repeat('outcomes.#', layout.outcomes) }}
            {{ ab_repeat('variation_totals.#', layout.statistics) }}
            {{ ab_repeat('experiments.#', layout.parameters) }}
            {{ ab_to_day('units.clock_us') }} as clock_day
        from {{ ref('int_ab__units') }} as units
        inner join {{ ab_select_stale_experiments() }} as experiments on units.experiment_index = experiments.experiment_index
        left join {{ ref('int_ab__outcomes') }} as outcomes
            on units.experiment_index = outcomes.experiment_index and units.unit_id = outcomes.unit_id
        left join {{ ab_broadcast(ref('int_ab__variation_totals')) }} as variation_totals
            on
                units.experiment_index = variation_totals.experiment_index
                and units.variation_index = variation_totals.variation_index
        where {{ condition }} and {{ ab_is_in_batch('units.experiment_index') }}
    )
{%- endmacro %}
