{{ config(post_hook="{{ ab_check_source('exposures', 'stale.has_unlisted_variations') }}") }}
{% set plan, first_exposures, exposures = ab_read_plan(), ref('int_ab__first_exposures'), ref('stg_ab__exposures') %}
{% set types = {
    'subject': 'string', 'experiment_index': 'int', 'item_index': 'int', 'item_key': 'string', 'unit_count': 'bigint',
} %}

select {{ ab_select_typed(
    types, ['experiment_index'], {'subject': "'excluded_by_conditions'", 'unit_count': 'count(*)'}
) }}
from {{ first_exposures }} as units
where exclusion = 'conditions'
group by experiment_index

union all

select {{ ab_select_typed(types, ['experiment_index'], {
    'subject': "'tied_value'", 'item_index': 'numbers.n', 'unit_count': 'count(*)',
}) }}
from {{ ref('int_ab__eligible_units') }} as units
cross join {{ ab_generate_series(plan.dimensions | length + 1) }} as numbers
where
    ({% for index in plan.dimensions %}is_tied_{{ index }} or {% endfor %}false)
    and {{ ab_pick_column('is_tied_', 'numbers.n', plan.dimensions, 'false') }}
group by experiment_index, numbers.n

{% for index in plan.stale.exposure_conditions + plan.stale.unit_conditions %}
    union all

    select distinct {{ ab_select_typed(types, expressions={
        'subject': "'allowed_value'", 'experiment_index': 'allowed.experiment_index', 'item_index': index,
        'item_key': 'allowed.value_key',
    }) }}
    from (select distinct experiment_index, value_{{ index }} as raw_value from {{ first_exposures }} as units) as seen
    inner join {{ ab_select_plan('condition', 'dimension_index = ' ~ index) }} as allowed
        on
            seen.experiment_index = allowed.experiment_index
            and {{ ab_normalize_name('seen.raw_value') }} = allowed.value_key
{% endfor %}

{% if plan.stale.has_unlisted_variations %}
    union all

    select {{ ab_select_typed(types, expressions={
        'subject': "'unlisted_variation'", 'experiment_index': 'names.experiment_index',
        'item_index': 'names.variation_index', 'unit_count': 'count(distinct logged.unit_id)',
    }) }}
    from {{ exposures }} as logged
    inner join {{ ab_select_plan('exposure_name', 'not is_listed') }} as names
        on logged.raw_experiment = names.raw_name and logged.raw_variation = names.raw_subtype
    inner join {{ ab_select_stale_experiments() }} as experiments on names.experiment_index = experiments.experiment_index
    where
        {{ ab_is_in_period('logged.exposed_at', plan.exposures.from_us, plan.exposures.until_us) }}
        and logged.exposed_us >= experiments.started_us and logged.exposed_us < experiments.cutoff_us
        and logged.unit_id is not null
    group by names.experiment_index, names.variation_index
{% endif %}

{% if plan.undefined_exposures %}
    union all

    select {{ ab_select_typed(types, expressions={
        'subject': "'undefined_experiment'", 'item_key': 'names.experiment_key',
        'unit_count': 'count(distinct logged.unit_id)',
    }) }}
    from {{ exposures }} as logged
    inner join {{ ab_select_plan('undefined_name') }} as names on logged.raw_experiment = names.raw_name
    where
        {{ ab_is_in_period('logged.exposed_at', plan.undefined_exposures.from_us, plan.undefined_exposures.until_us) }}
        and logged.exposed_us < {{ plan.as_of_us }}
    group by names.experiment_key
{% endif %}
