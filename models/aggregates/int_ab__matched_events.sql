{% set plan = ab_read_plan() %}
{% set units %}(select * from {{ ref('int_ab__units') }} as units where {{ ab_is_in_batch() }}){% endset %}

with events as (
    select
        selectors.selector_index,
        selectors.type_index,
        selectors.is_cumulative,
        logged.unit_id,
        logged.event_id,
        logged.occurred_us,
        {{ ab_pick_column('logged.number_', 'selectors.value_index', plan.value_indexes, ab_cast('null', 'double')) }}
            as event_value,
        {{ plan.repeat_value or 0 }} as repeat_value
    from {{ ref('int_ab__events') }} as logged
    inner join {{ ab_select_plan('selector') }} as selectors
        on logged.raw_event = selectors.raw_name and logged.raw_unit_type = selectors.raw_subtype
    {% if plan.filters %}
        -- For each attribute that its metric lists, an event needs one of the values.
        where case selectors.selector_index
            {% for selector_index, attributes in plan.filters.items() %}
                when {{ selector_index }} then true
                {% for index, values in attributes.items() %}
                    and coalesce({{ ab_normalize_name('logged.attribute_' ~ index) }}, 'unknown')
                    in ({% for value in values %}{{ ab_quote_text(value) }}{{ ', ' if not loop.last }}{% endfor %})
                {% endfor %}
            {% endfor %}
            else true
        end
    {% endif %}
),

owners as (
    {{ ab_select_owners(units, ref('int_ab__aliases') if ab_has_identities()) }}
),

matched as (
    select
        owners.*,
        {{ ab_repeat('experiments.#', plan.layout.parameters) }}
        events.selector_index,
        events.is_cumulative,
        events.event_id,
        events.event_value,
        events.repeat_value,
        events.occurred_us,
        {{ ab_to_day('events.occurred_us') }} as occurred_day,
        events.occurred_us - owners.clock_us as clock_offset_us,
        events.occurred_us - owners.exposed_us as exposure_offset_us,
        events.occurred_us - owners.untreated_until_us as untreated_offset_us
    from events
    inner join owners on events.unit_id = owners.logged_id and events.type_index = owners.type_index
    inner join {{ ab_select_stale_experiments() }} as experiments
        on owners.experiment_index = experiments.experiment_index
    where
        events.occurred_us - owners.untreated_until_us >= -experiments.lookback_us
        and events.occurred_us - owners.clock_us < experiments.max_offset_us
        and events.occurred_us - experiments.until_us < 0
        and events.selector_index in ({{ plan.layout.selectors | join(', ') or -1 }})
)

{% if plan.has_event_ids %}
    -- Counting rule 5: of a unit's rows with one name, event_id and value, the first counts.
    select *
    from (
        select
            *,
            row_number() over (
                partition by experiment_index, unit_id, selector_index, event_id, {{ ab_hash(['event_value, repeat_value']) }}
                order by occurred_us
            ) as copy_rank
        from matched
    ) as ranked
    where event_id is null or copy_rank = 1
{% else %}
    select * from matched
{% endif %}
