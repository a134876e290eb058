-- depends_on: {{ ref('int_ab__plan') }}
{% do ab_require_all_steps() %}
{% set plan, stored, types = ab_read_plan(), ab_open_stored_tallies(), ab_get_tally_types() %}
{% set current_day = ab_get_current_day() %}

-- These are the new rows. The materialization keeps the stored ones that they do not replace.
with accepted_slots as (
    select
        slots.experiment_index,
        slots.slot_index,
        slots.experiment_key,
        slots.metric_key
    from {{ ab_select_plan('slot') }} as slots
    inner join {{ ab_select_results('obsolete') }} as obsolete
        on slots.experiment_key = obsolete.experiment_key and slots.metric_key = obsolete.metric_key
),

top_segments as (
    select distinct
        experiment_index,
        dimension_index,
        segment_index,
        segment
    from {{ ref('int_ab__segments') }} as segments
),

-- Each dimension's top segments and `other`, whose index follows that of any top one.
segments as (
    select
        dimensions.experiment_index,
        dimensions.dimension_index,
        dimensions.dimension_key,
        top_segments.segment_index,
        top_segments.segment,
        top_segments.segment_index as segment_rank,
        false as is_other
    from {{ ab_select_plan('dimension') }} as dimensions
    inner join top_segments using (experiment_index, dimension_index)
    union all
    select
        dimensions.experiment_index,
        dimensions.dimension_index,
        dimensions.dimension_key,
        case when dimensions.dimension_index = 0 then 1 else {{ plan.top_segments + 1 }} end as segment_index,
        case when dimensions.dimension_index = 0 then 'all' else 'other' end as segment,
        count(top_segments.segment) + 1 as segment_rank,
        dimensions.dimension_index > 0 as is_other
    from {{ ab_select_plan('dimension') }} as dimensions
    left join top_segments using (experiment_index, dimension_index)
    group by dimensions.experiment_index, dimensions.dimension_index, dimensions.dimension_key
),

cells as (
    select
        cells.*,
        {{ ab_repeat('quantiles.#', ['quantile_value', 'quantile_error', 'effective_events']) }}
        {{ ab_repeat('enrollment.#', ['exposed_units', 'exposed_clusters', 'mixed_units', 'seen_units']) }}
        accepted_slots.experiment_key,
        accepted_slots.metric_key,
        variations.variation_key,
        a.dimension_key as key_a,
        a.segment as name_a,
        b.dimension_key as key_b,
        b.segment as name_b,
        b.segment_rank,
        b.is_other
    from {{ ref('int_ab__cells') }} as cells
    inner join accepted_slots
        on cells.experiment_index = accepted_slots.experiment_index and cells.slot_index = accepted_slots.slot_index
    inner join {{ ab_select_plan('variation') }} as variations
        on cells.experiment_index = variations.experiment_index and cells.variation_index = variations.variation_index
    {% for side in ['a', 'b'] %}
        left join segments as {{ side }}
            on
                cells.experiment_index = {{ side }}.experiment_index
                and cells.dimension_{{ side }} = {{ side }}.dimension_index
                and cells.segment_{{ side }} = {{ side }}.segment_index
    {% endfor %}
    left join {{ ref('int_ab__enrollment') }} as enrollment
        on
            cells.experiment_index = enrollment.experiment_index
            and cells.variation_index = enrollment.variation_index
            and cells.day_index = enrollment.day_index
    left join {{ ref('int_ab__quantiles') }} as quantiles
        on
            cells.experiment_index = quantiles.experiment_index
            and cells.slot_index = quantiles.slot_index
            and cells.variation_index = quantiles.variation_index
            and cells.dimension_b = quantiles.dimension_b
            and cells.segment_b = quantiles.segment_b
            and cells.day_index = quantiles.day_index
)

{% set state_columns = ['format_version', 'fingerprint', 'is_kept', 'state'] %}
{% set cell_columns = types | reject('in', state_columns) | list %}
select {{ ab_select_typed(types, cell_columns, {
    'grain': "case when day_index < " ~ current_day ~ " then 'day' when dimension_a = 0 then 'segment' else 'pair' end",
    'day_no': 'nullif(day_index, ' ~ current_day ~ ')',
    'dimension_a': 'key_a', 'segment_a': 'name_a', 'dimension_b': 'key_b', 'segment_b': 'name_b',
}) }}
from cells

union all

select {{ ab_select_typed(types, ['experiment_key'] + state_columns, {'grain': "'experiment'"}) }}
from {{ ab_select_results('state') }} as states

{% if stored and not stored.is_current %}
    union all

    -- The cells of an earlier format.
    select {{ ab_select_typed(types, cell_columns | select('in', stored.columns) | list) }}
    from {{ stored.relation }} as stored
    where grain in ('segment', 'pair', 'day') and not {{ ab_is_obsolete_tally() }}
{% endif %}
