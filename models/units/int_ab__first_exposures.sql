{{ config(tags='ab_batched', post_hook="{{ ab_check_source('exposures') }}") }}
{% if ab_get_list_setting('ab_dimension_models') %}-- depends_on: {{ ref('int_ab__dimension_intervals') }}{% endif %}
{% set plan = ab_read_plan() %}
{% set exposures %}
    (
        select * from {{ ref('stg_ab__exposures') }} as staged
        where {{ ab_is_in_period('exposed_at', plan.exposures.from_us, plan.exposures.until_us) }}
    )
{% endset %}

{{ ab_select_first_exposures(ab_select_stale_experiments(), exposures, plan.stale) }}
