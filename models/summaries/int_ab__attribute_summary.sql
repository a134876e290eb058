{% set sources, source_plan = ab_open_sources(), ab_read_source_plan() %}
{% set existing = ab_get_existing_relation('int_ab__attribute_summary') %}
{% set from_us = source_plan.first_read_day * 86400000000 if source_plan.first_read_day is not none else none %}
{% set types = {
    'subject': 'string', 'name': 'string', 'attribute_key': 'string', 'value_key': 'string', 'day_index': 'int',
    'row_count': 'bigint', 'first_us': 'bigint', 'last_us': 'bigint', 'checksum': 'string',
} %}

select {{ ab_select_typed(types, types if existing else []) }}
from {{ existing or '(select 1 as one)' }} as earlier
-- The filter values that were seen on the days that are not read again.
where {{ "subject = 'filter_value'" if existing and from_us is not none else 'false' }}

{% for attribute in source_plan.filter_columns %}
    union distinct
    select {{ ab_select_typed(types, expressions={
        'subject': "'filter_value'", 'name': 'raw_event', 'attribute_key': ab_quote_text(attribute),
        'value_key': ab_normalize_name('raw_value'),
    }) }}
    from (
        select distinct raw_event, attribute_{{ loop.index0 }} as raw_value
        from ({{ ab_select_events(from_us) }}) as events
    ) as logged_values
    where {{ ab_normalize_name('raw_value') }} in (
        {% for key in source_plan.filter_values %}{{ ab_quote_text(key) }}{{ ', ' if not loop.last }}{% endfor %}
    )
{% endfor %}

{% for input in sources.dimension_models %}
    -- The stored intervals are hashed, and not the input, so a fingerprint is of the very rows that are counted.
    -- Values that always hold are in int_ab__exposure_days.
    union distinct
    select {{ ab_select_typed(types, ['day_index'], {
        'subject': "'dimension_day'", 'name': ab_quote_text(input.label), 'row_count': 'sum(row_count)',
        'first_us': 'min(valid_from_us)', 'checksum': 'sum(' ~ ab_hash([
            ab_repeat('value_#, is_tied_#', input.dimensions | map(attribute='index')) ~ 'unit_type, unit_id, valid_from_us'
        ]) ~ ')',
    }) }}
    from (
        select *, case when unit_id is not null then {{ ab_to_day('valid_from_us') }} end as day_index
        from {{ ref('int_ab__dimension_intervals') }} as intervals
        where model_index = {{ loop.index0 }} and (unit_id is null or coalesce(valid_from_us, 0) > -4000000000000000000)
    ) as dated
    group by day_index
{% endfor %}

{% if sources.identities %}
    union distinct
    select {{ ab_select_typed(types, expressions={'subject': "'identity_type'", 'name': 'unit_type'}) }}
    from (select distinct unit_type from {{ ref('stg_ab__identities') }} as identities) as identity_types
{% endif %}
