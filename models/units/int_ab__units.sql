{{ config(tags='ab_batched') }}
{% set plan = ab_read_plan() %}

-- Grouped, so that a planner knows that each join below adds no rows.
with segments as (  -- noqa: ST03
    select
        experiment_index,
        dimension_index,
        raw_value,
        min(segment_index) as segment_index
    from {{ ref('int_ab__segments') }} as segments
    group by experiment_index, dimension_index, raw_value
)

select
    units.experiment_index,
    units.unit_id,
    units.variation_index,
    units.cluster_id,
    {% for index in plan.dimensions %}
        -- The segment `other` follows any top one.
        cast(coalesce(top_{{ index }}.segment_index, {{ plan.top_segments + 1 }}) as smallint) as segment_{{ index }},
    {% endfor %}
    cast(abs(mod({{ ab_hash(['units.unit_id']) }}, {{ plan.sample_keys }})) as smallint) as sample_key,
    units.untreated_until_us,
    units.exposed_us,
    units.clock_us,
    -- A unit that came just after the start may have had its variation just before it.
    units.exposed_us >= units.started_us + {{ plan.time_zone_us }} as is_past_start
from {{ ref('int_ab__eligible_units') }} as units
{% for index in plan.dimensions %}
    left join {{ ab_broadcast('segments') }} as top_{{ index }}
        on
            top_{{ index }}.dimension_index = {{ index }}
            and units.experiment_index = top_{{ index }}.experiment_index
            and coalesce(units.value_{{ index }}, '') = top_{{ index }}.raw_value
{% endfor %}
