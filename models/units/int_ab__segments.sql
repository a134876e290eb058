{% set plan = ab_read_plan() %}

-- One pass over the units, for all dimensions.
with raw_values as (
    select
        experiment_index,
        case
            when grouping(experiment_index) = 1 then 0
        {% for index in plan.dimensions %}
                when grouping(value_{{ index }}) = 0 then {{ index }}
            {% endfor %}
        end as dimension_index,
        coalesce({{ ab_repeat('value_#', plan.dimensions) }}'', '') as raw_value,
        count(*) as unit_count,
        min(exposed_us) as first_us,
        max(exposed_us) as last_us
    from {{ ref('int_ab__eligible_units') }} as units
    group by grouping sets ({{ ab_repeat('(experiment_index, value_#)', plan.dimensions) }}(experiment_index))
),

known_values as (
    select
        raw_values.*,
        coalesce({{ ab_trim('raw_values.raw_value') }}, 'unknown') as segment
    from raw_values
    inner join {{ ab_select_plan('dimension') }} as dimensions
        on
            raw_values.experiment_index = dimensions.experiment_index
            and raw_values.dimension_index = dimensions.dimension_index
),

{% set of_dimension = 'partition by experiment_index, dimension_index' %}
sized as (
    select
        *,
        sum(unit_count) over ({{ of_dimension }}, segment) as units,
        min(first_us) over ({{ of_dimension }}, segment) as segment_first_us,
        max(last_us) over ({{ of_dimension }}, segment) as segment_last_us,
        sum(case when segment != 'unknown' then unit_count else 0 end) over ({{ of_dimension }}) as known_units
    from known_values
),

-- Counting rule 7: the largest values keep their names, and a tie goes to the smaller value.
-- A value spelled "other" takes no rank: it joins that segment.
ranked as (
    select
        *,
        dense_rank() over ({{ of_dimension }} order by units desc, segment asc) as segment_index
    from sized
    where {{ ab_normalize_name('segment') }} != 'other'
)

select
    experiment_index,
    dimension_index,
    raw_value,
    segment,
    cast(segment_index as smallint) as segment_index,
    cast(units as bigint) as units,
    cast(known_units as bigint) as known_units,
    {{ ab_to_day('segment_first_us') }} as first_day,
    {{ ab_to_day('segment_last_us') }} as last_day
from ranked
where segment_index <= {{ plan.top_segments }}
