{{ config(tags='ab_batched', post_hook="{{ ab_check_source('events', 'additive_selectors') }}") }}
{% set plan = ab_read_plan() %}
{% set key = 'experiment_index, slot_index, variation_index' %}
{% set types = {
    'subject': 'string', 'experiment_index': 'int', 'slot_index': 'int', 'variation_index': 'int', 'magnitude': 'int',
    'unit_count': 'bigint', 'total': 'double', 'squares': 'double',
} %}
-- depends_on: {{ ref('int_ab__outcomes') }}

-- A repeat follows an event of its unit that has the same value, within seconds.
with sampled_events as (
    select
        {{ key }},
        unit_id,
        occurred_us - lag(occurred_us) over (
            partition by experiment_index, slot_index, unit_id, {{ ab_hash(['event_value']) }} order by occurred_us
        ) <= {{ plan.repeat_us }} as is_repeat
    from {{ ref('int_ab__slot_events') }} as slot_events
    where
        {{ 'selector_index in (' ~ plan.additive_selectors | join(', ') ~ ')' if plan.additive_selectors else 'false' }}
        and sample_key < sampled_keys and sample_key < {{ plan.max_sampled_keys }}
),

sampled_units as (
    select {{ key }}, count(*) as event_count, count(case when is_repeat then 1 end) as repeat_count
    from sampled_events
    group by {{ key }}, unit_id
)

{% for subject, column in {'sample': 'event_count', 'repeats': 'repeat_count'}.items() %}
    select {{ ab_select_typed(types, key.split(', '), {
        'subject': "'" ~ subject ~ "'", 'unit_count': 'count(nullif(' ~ column ~ ', 0))', 'total': 'sum(' ~ column ~ ')',
    }) }}
    from sampled_units
    group by {{ key }}
    {{ 'union all' if not loop.last }}
{% endfor %}

{% for slot in plan.layout.slots if slot.is_additive %}
    union all

    -- The units' totals by their order of magnitude, which shows whether a few account for a result.
    select {{ ab_select_typed(types, key.split(', ') + ['magnitude'], {
        'subject': "'magnitude'", 'slot_index': slot.index, 'unit_count': 'count(*)', 'total': 'sum(y)', 'squares': 'sum(y * y)',
    }) }}
    from (
        select
            experiment_index,
            variation_index,
            {{ slot.outcomes.y }} as y,
            cast(floor(ln(abs({{ slot.outcomes.y }})) * 1.4426950408889634 + 1e-9) as int) as magnitude
        from {{ ref('int_ab__outcomes') }} as outcomes
        where {{ slot.outcomes.y }} is not null
    ) as totals
    group by experiment_index, variation_index, magnitude
{% endfor %}
