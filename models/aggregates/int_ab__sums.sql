{{ config(tags='ab_batched') }}
{% set plan = ab_read_plan() %}
{% set layout = plan.layout %}
{% set cohort = ['clock_day'] + layout.spans | list %}

with units as (
    select
    {% for name, span in layout.spans.items() %}
            {{ ab_to_day('clock_us + ' ~ span) }} as {{ name }},
        {% endfor %}
        outcomes.*
    from {{ ab_select_unit_outcomes(layout) }} as outcomes
),

-- Units are added up by block of dimensions, for the current result, and by the days on which they entered and became
-- complete, for history. A statement takes a few blocks, since warehouses limit their number.
blocks as (
    {% for chunk in plan.blocks | batch(24) %}
        {% set first_index, is_first = loop.index0 * 24, loop.first %}
        {% set grouped = chunk | sum(start=[]) %}
        select
            experiment_index,
            variation_index,
            {% for index in plan.dimensions %}
                {{ 'segment_' ~ index if index in grouped else 'cast(null as smallint)' }} as segment_{{ index }},
            {% endfor %}
            {{ ab_repeat('#' if is_first else 'cast(null as int) as #', cohort) }}
            {{ ab_select_columns(layout.terms, 'double') }}
            case
                when {{ 'clock_day is not null' if is_first else 'false' }} then -1
                {% for block in chunk %}
                    when true{% for index in block %} and segment_{{ index }} is not null{% endfor %}
                        then {{ first_index + loop.index0 }}
                {% endfor %}
            end as block_index
        from units
        group by
            grouping sets (
                {% if is_first %}({{ ab_repeat('#', cohort) }}experiment_index, variation_index),{% endif %}
                {% for block in chunk %}
                    ({{ ab_repeat('segment_#', block) }}experiment_index, variation_index){{ ',' if not loop.last }}
                {% endfor %}
            )
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

-- Counting rule 8: a block adds to one cell of each kind that it serves. The whole experiment is segment 1 of
-- dimension 0. A cohort passes through, with null dimensions.
cells as (
    select
        blocks.*,
        cell_sets.dimension_a,
        {{ ab_pick_column('blocks.segment_', 'cell_sets.dimension_a', plan.dimensions, 1) }} as segment_a,
        cell_sets.dimension_b,
        {{ ab_pick_column('blocks.segment_', 'cell_sets.dimension_b', plan.dimensions, 1) }} as segment_b
    from blocks
    left join {{ ab_select_plan('cell_set') }} as cell_sets on blocks.block_index = cell_sets.block_index
)

{% set key = ab_repeat('#', cohort)
    ~ 'experiment_index, variation_index, dimension_a, segment_a, dimension_b, segment_b' %}
select {{ ab_repeat('sum(#) as #', layout.terms) }} {{ key }}
from cells
group by {{ key }}
