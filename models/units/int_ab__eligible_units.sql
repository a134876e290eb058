-- Counting rule 4: with an activation event, a unit counts only once it does that, and its clock starts then.
select
    units.*,
    experiments.started_us,
    coalesce(activations.activated_us, units.exposed_us) as clock_us
from {{ ref('int_ab__first_exposures') }} as units
inner join {{ ab_select_stale_experiments() }} as experiments on units.experiment_index = experiments.experiment_index
left join {{ ref('int_ab__activations') }} as activations
    on units.experiment_index = activations.experiment_index and units.unit_id = activations.unit_id
where
    units.exclusion is null
    and (activations.activated_us is not null or not experiments.needs_activation)
    and {{ ab_is_in_batch('units.experiment_index') }}
