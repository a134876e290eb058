-- depends_on: {{ ref('stg_ab__inputs') }}
{% set stored, health = ab_open_stored_tallies(), ab_get_existing_relation('ab__health') %}
{% set types = {'experiment_key': 'string', 'format_version': 'int', 'state': 'string'}
    if not stored or stored.is_current else dict(ab_get_tally_types(), **ab_get_format_2_types()) %}
{% do types.update({'experiment_id': 'string', 'check_name': 'string'}) %}

select {{ ab_select_typed(types, stored.columns if stored else []) }}
from {{ stored.relation if stored else '(select 1 as one)' }} as stored
where
    {% if not stored %}
        false
    {% elif stored.is_current %}
        grain = 'experiment'
    {% else %}
        -- An earlier format has its labels and diagnostics in the rows themselves.
        grain not in ('pair', 'day') or (grain = 'day' and is_final)
    {% endif %}
{% if health %}
    union all
    select {{ ab_select_typed(types, ['experiment_id', 'check_name']) }}
    from {{ health }} as health
    where severity = 'error'
{% endif %}
