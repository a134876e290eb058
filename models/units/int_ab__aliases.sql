{{ config(tags='ab_batched', enabled=ab_has_identities()) }}
{% set first_exposures %}
    (select * from {{ ref('int_ab__first_exposures') }} as first_exposures where {{ ab_is_in_batch() }})
{% endset %}

{{ ab_select_aliases(ab_select_stale_experiments(), first_exposures) }}
