{% if ab_get_list_setting('ab_dimension_models') %}-- depends_on: {{ ref('int_ab__dimension_intervals') }}{% endif %}
{% set plan, exposures = ab_read_plan(), ref('stg_ab__exposures') %}
{% set own_columns = ['experiment_id', 'unit_id', 'variation', 'exposed_at', 'exclusion'] %}

with all_experiments as (
    select * from {{ ab_select_plan('experiment') }} as experiments
),

first_exposures as (
    {{ ab_select_first_exposures('all_experiments', exposures, plan.all) }}
),

{% if ab_has_identities() %}
    unit_aliases as (
        {{ ab_select_aliases('all_experiments', 'first_exposures') }}
    ),
{% endif %}

activations as (
    {{ ab_select_activations(
        'all_experiments', 'first_exposures', 'unit_aliases' if ab_has_identities(), '(' ~ ab_select_events() ~ ')', plan.all
    ) }}
),

-- Why each exposure does not count, if it does not.
checked_exposures as (
    select
        names.experiment_index,
        names.variation_index,
        logged.unit_id,
        logged.exposed_us,
        case
            when logged.exposed_us < all_experiments.started_us then 'before_start'
            when logged.exposed_us >= all_experiments.cutoff_us then 'after_end'
            when not names.is_listed then 'unlisted_variation'
        end as exclusion
    from {{ exposures }} as logged
    inner join {{ ab_select_plan('exposure_name') }} as names
        on logged.raw_experiment = names.raw_name and logged.raw_variation = names.raw_subtype
    inner join all_experiments on names.experiment_index = all_experiments.experiment_index
    where logged.unit_id is not null and logged.exposed_us is not null
),

units as (
    select
        first_exposures.experiment_index,
        first_exposures.unit_id,
        first_exposures.variation_index,
        first_exposures.exposed_us,
        {% for index in plan.dimensions %}
            coalesce({{ ab_trim('first_exposures.value_' ~ index) }}, 'unknown') as value_{{ index }},
        {% endfor %}
        coalesce(
            first_exposures.exclusion,
            case when all_experiments.needs_activation and activations.activated_us is null then 'not_activated' end
        ) as exclusion
    from first_exposures
    inner join all_experiments on first_exposures.experiment_index = all_experiments.experiment_index
    left join activations
        on
            first_exposures.experiment_index = activations.experiment_index
            and first_exposures.unit_id = activations.unit_id

    union all

    select
        experiment_index,
        unit_id,
        case when min(variation_index) = max(variation_index) then min(variation_index) end as variation_index,
        min(exposed_us) as exposed_us,
        {{ ab_repeat(ab_cast('null', 'string') ~ ' as value_#', plan.dimensions) }}
        min(exclusion) as exclusion
    from checked_exposures
    group by experiment_index, unit_id
    having count(exclusion) = count(*) and min(exposed_us) < {{ plan.as_of_us }}
)

select
    all_experiments.experiment_id,
    units.unit_id,
    variations.variation,
    {{ ab_to_timestamp('units.exposed_us') }} as exposed_at,
    {% for name in plan.dimension_names %}
        units.value_{{ loop.index }} as {{ ab_quote_column_name(name ~ ('_value' if name | lower in own_columns)) }},
    {% endfor %}
    units.exclusion
from units
inner join all_experiments on units.experiment_index = all_experiments.experiment_index
left join {{ ab_select_plan('variation') }} as variations
    on units.experiment_index = variations.experiment_index and units.variation_index = variations.variation_index
