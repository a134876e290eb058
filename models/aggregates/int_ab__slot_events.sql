-- The key is made from both sides, so that no planner can first pair every event with every experiment.
with slots as (
    select
        *,
        cast(experiment_index as bigint) * 1000000 + selector_index as pairing
    from {{ ab_select_plan('slot', '(quantile is not null or sampled_keys is not null)') }} as slots
)

select
    matched.experiment_index,
    slots.slot_index,
    matched.selector_index,
    matched.variation_index,
    {{ ab_repeat('matched.segment_#', ab_read_plan().dimensions) }}
    matched.cluster_id,
    matched.unit_id,
    matched.occurred_us,
    matched.event_value,
    -- In history an event counts from its own day, or from the day on which its unit is complete.
    {{ ab_to_day('greatest(matched.clock_us + slots.span_us - 1, matched.occurred_us)') }} as day_index,
    slots.quantile,
    matched.sample_key,
    slots.sampled_keys
from {{ ref('int_ab__matched_events') }} as matched
inner join {{ ab_broadcast('slots') }} as slots
    on cast(matched.experiment_index as bigint) * 1000000 + matched.selector_index = slots.pairing
where
    matched.clock_us between slots.first_clock_us and slots.last_clock_us
    and matched.clock_offset_us >= slots.opens_offset_us
    and matched.clock_offset_us < slots.closes_offset_us
    and matched.occurred_us < slots.closes_us
