{# One row for each id under which another unit's events are logged, and each unit type of events that it matches. #}
{% macro ab_select_aliases(experiments, first_exposures) -%}
with claims as (
    select
        units.experiment_index,
        units.unit_id,
        identities.alias_id,
        event_types.type_index,
        -- An alias of several units belongs to the first exposed, so that no event counts twice.
        row_number() over (
            partition by units.experiment_index, identities.alias_id, event_types.type_index
            order by units.exposed_us, units.unit_id
        ) as claim_rank
    from {{ first_exposures }} as units
    inner join {{ experiments }} as experiments on units.experiment_index = experiments.experiment_index
    inner join {{ ref('stg_ab__identities') }} as identities
        on units.unit_id = identities.unit_id and {{ ab_match_unit_types('experiments.unit_type', 'identities.unit_type') }}
    inner join {{ ab_select_plan('event_type') }} as event_types
        on {{ ab_match_unit_types('event_types.unit_type', 'identities.alias_type') }}
    where units.has_entered and identities.alias_id is not null
)

-- An id that is itself a unit keeps its own events.
select claims.experiment_index, claims.unit_id, claims.alias_id, claims.type_index
from claims
left join {{ ab_select_plan('own_type') }} as own_types
    on claims.experiment_index = own_types.experiment_index and claims.type_index = own_types.type_index
left join {{ first_exposures }} as units
    on own_types.experiment_index = units.experiment_index and claims.alias_id = units.unit_id and units.has_entered
where claims.claim_rank = 1 and units.unit_id is null
{%- endmacro %}


{# Each row of `units`, once for each `logged_id` and `type_index` whose events it owns. #}
{% macro ab_select_owners(units, aliases) -%}
    select units.*, units.unit_id as logged_id, own_types.type_index
    from {{ units }} as units
    inner join {{ ab_select_plan('own_type') }} as own_types on units.experiment_index = own_types.experiment_index
    {% if aliases %}
        union all
        select units.*, aliases.alias_id as logged_id, aliases.type_index
        from {{ units }} as units
        inner join {{ aliases }} as aliases on units.experiment_index = aliases.experiment_index and units.unit_id = aliases.unit_id
    {% endif %}
{%- endmacro %}


{# One row for each unit that does its experiment's activation event between its exposure and the cut-off. #}
{% macro ab_select_activations(experiments, first_exposures, aliases, events, scope) -%}
    select owners.experiment_index, owners.unit_id, min(events.occurred_us) as activated_us
    from {{ events }} as events
    inner join {{ ab_select_plan('activation_name') }} as names
        on events.raw_event = names.raw_name and events.raw_unit_type = names.raw_subtype
    inner join {{ experiments }} as experiments on names.experiment_index = experiments.experiment_index
    inner join ({{ ab_select_owners(first_exposures, aliases) }}) as owners
        on
            names.experiment_index = owners.experiment_index
            and events.unit_id = owners.logged_id
            and names.type_index = owners.type_index
    where
        {{ 'true' if scope.has_activation else 'false' }}
        and events.occurred_us >= owners.exposed_us and events.occurred_us < experiments.cutoff_us
    group by owners.experiment_index, owners.unit_id
{%- endmacro %}


{# Where both sides have a unit type, ids match only within it. No type is ''. #}
{% macro ab_match_unit_types(first, second) -%}
    ({{ first }} = '' or {{ second }} in ('', {{ first }}))
{%- endmacro %}


{% macro ab_has_identities() %}
    {{ return(ab_get_setting('ab_identities') is not none) }}
{% endmacro %}
